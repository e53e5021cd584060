package io.walhouse.source.nats;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MessageBufferTest {
  private static final Duration NEVER = Duration.ofDays(1);

  @Test
  void eachSubjectIsFlushedByItsOwnSizeOrTime() throws InterruptedException {
    var buffer =
        new MessageBuffer(List.of(subject(10, NEVER), subject(10, Duration.ofMillis(1))), 1 << 20);
    add(buffer, 0, 25, 100);
    assertThat(serials(buffer)).isEqualTo(range(20));
    add(buffer, 1, 3, 100);
    Waits.await("the time").until(() -> serials(buffer), range(3)::equals);
    buffer.flush();
    assertThat(serials(buffer)).containsExactly(20L, 21L, 22L, 23L, 24L);
  }

  @Test
  void aSizeThatMemoryCannotHoldFlushesEarly() throws InterruptedException {
    var buffer = new MessageBuffer(List.of(subject(1_000_000, NEVER)), 1 << 20);
    add(buffer, 0, 500, 1000);
    assertThat(serials(buffer)).hasSizeGreaterThan(200);
  }

  @Test
  void aBurstWaitsForRoomAndLosesNothing() {
    var buffer = new MessageBuffer(List.of(subject(1, NEVER)), 1 << 20);
    var burst = CompletableFuture.runAsync(() -> Unchecked.run(() -> add(buffer, 0, 5000, 1000)));
    List<Long> taken = new ArrayList<>();
    Waits.await("the burst")
        .until(
            () -> taken.addAll(serials(buffer)),
            more -> !more && burst.isDone() && buffer.isEmpty());
    assertThat(taken).isEqualTo(range(5000));
  }

  @Test
  void theIdsLayoutIsFixed() {
    String id =
        new ReceivedMessage(1_700_000_000_123_500_000L, 0x7abc_0000_0000_002aL, null, null, null)
            .id()
            .toString();
    assertThat(id).isEqualTo("018bcfe5-687b-7800-babc-00000000002a");
    assertThat(UUID.fromString(id).variant()).isEqualTo(2);
  }

  private static SubjectConfig subject(int maxSize, Duration maxWait) {
    return new SubjectConfig("a", null, "t", SubjectConfig.Mode.CORE, "", true, maxSize, maxWait);
  }

  private static void add(MessageBuffer buffer, int inbox, int count, int bytes)
      throws InterruptedException {
    for (int i = 0; i < count; i++) {
      buffer.inboxes().get(inbox).add(0, i, "a", "", new byte[bytes]);
    }
  }

  private static List<Long> serials(MessageBuffer buffer) throws InterruptedException {
    List<MessageBatch> lots = buffer.take(Integer.MAX_VALUE, Duration.ZERO);
    lots.forEach(buffer::release);
    return lots.stream()
        .flatMap(batch -> batch.messages().stream())
        .map(ReceivedMessage::serial)
        .toList();
  }

  private static List<Long> range(int end) {
    return LongStream.range(0, end).boxed().toList();
  }
}
