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

class BacklogTest {
  private static final Duration NEVER = Duration.ofDays(1);

  @Test
  void eachSubjectIsFlushedByItsOwnSizeOrTime() throws InterruptedException {
    var backlog =
        new Backlog(List.of(subject(10, NEVER), subject(10, Duration.ofMillis(1))), 1 << 20);
    add(backlog, 0, 25, 100);
    assertThat(serials(backlog)).isEqualTo(range(20));
    add(backlog, 1, 3, 100);
    Waits.await("the time").until(() -> serials(backlog), range(3)::equals);
    backlog.flush();
    assertThat(serials(backlog)).containsExactly(20L, 21L, 22L, 23L, 24L);
  }

  @Test
  void aSizeThatMemoryCannotHoldFlushesEarly() throws InterruptedException {
    var backlog = new Backlog(List.of(subject(1_000_000, NEVER)), 1 << 20);
    add(backlog, 0, 500, 1000);
    assertThat(serials(backlog)).hasSizeGreaterThan(200);
  }

  @Test
  void aBurstWaitsForRoomAndLosesNothing() {
    var backlog = new Backlog(List.of(subject(1, NEVER)), 1 << 20);
    var burst = CompletableFuture.runAsync(() -> Unchecked.run(() -> add(backlog, 0, 5000, 1000)));
    List<Long> taken = new ArrayList<>();
    Waits.await("the burst")
        .until(
            () -> taken.addAll(serials(backlog)),
            more -> !more && burst.isDone() && backlog.isEmpty());
    assertThat(taken).isEqualTo(range(5000));
  }

  @Test
  void theIdsLayoutIsFixed() {
    String id =
        new Received(1_700_000_000_123_500_000L, 0x7abc_0000_0000_002aL, null, null, null)
            .id()
            .toString();
    assertThat(id).isEqualTo("018bcfe5-687b-7800-babc-00000000002a");
    assertThat(UUID.fromString(id).variant()).isEqualTo(2);
  }

  private static Subject subject(int maxSize, Duration maxWait) {
    return new Subject("a", null, "t", Subject.Mode.CORE, "", true, maxSize, maxWait);
  }

  private static void add(Backlog backlog, int inbox, int count, int bytes)
      throws InterruptedException {
    for (int i = 0; i < count; i++) {
      backlog.inboxes().get(inbox).add(0, i, "a", "", new byte[bytes]);
    }
  }

  private static List<Long> serials(Backlog backlog) throws InterruptedException {
    List<Lot> lots = backlog.take(Integer.MAX_VALUE, Duration.ZERO);
    lots.forEach(backlog::release);
    return lots.stream().flatMap(lot -> lot.messages().stream()).map(Received::serial).toList();
  }

  private static List<Long> range(int end) {
    return LongStream.range(0, end).boxed().toList();
  }
}
