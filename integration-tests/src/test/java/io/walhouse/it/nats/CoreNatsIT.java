package io.walhouse.it.nats;

import static io.walhouse.it.nats.NatsFixture.numbers;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nats.client.Message;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.NatsServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** {@code walhouse nats} in NatsToCh's place, on a server without JetStream. */
class CoreNatsIT {
  private static final String SUBJECTS =
      """
      subjects: [
          {
            ## Shares its table with the next two.
            name: "prompt.>",
            table_name: "Messages",
            use_buffer: false,
          },
          { name: "sized", table_name: "Messages", use_buffer: true, buffer_config: { max_size: 10, max_wait: 1h, }, },
          { name: "timed", table_name: "Messages", use_buffer: true, buffer_config: { max_size: 99, max_wait: 1s, }, },
          { name: "shared", queue: "team", table_name: "`Made here`" }
      ]
      """;

  @Test
  void runsNatsToChsFile() throws Exception {
    try (var fixture =
        new NatsFixture(
            NatsServer.startWithoutJetStream(NatsFixture.LOGIN), SharedServers.CLICKHOUSE)) {
      fixture.target.execute(NatsFixture.TABLE.formatted("Messages"));
      WalhouseProcess walhouse = fixture.start(SUBJECTS);
      assertThat(walhouse.output()).contains("unknown key MaxIdleConns");

      storesPayloadsByteForByte(fixture);
      batchesWhatIsNotBuffered(fixture);
      flushesBySizeAndByTime(fixture);
      sharesAQueueGroupsMessages(fixture);
      assertThat(fixture.get("/metrics").body()).doesNotContain("pass-word");
      assertThat(fixture.get("/api/status").statusCode()).isEqualTo(401);
      assertThat(fixture.get("/api/dead-letters").statusCode()).isEqualTo(401);

      fixture.nats.kill();
      Waits.await("not ready").until(() -> fixture.get("/ready").statusCode() == 503);
      fixture.nats.restart();
      walhouse.awaitOutput("Reconnected to NATS");
      Waits.await("the subscription")
          .ignoreExceptions()
          .until(
              () -> {
                // A flush would wait for a reply that the old connection lost.
                fixture.client.publish("prompt.again", "x".getBytes(UTF_8));
                return !fixture.contents("Messages WHERE Subject = 'prompt.again'").isEmpty();
              });

      assertThat(walhouse.terminate()).as(walhouse.output()).isZero();
      assertThat(fixture.contents("Messages WHERE Subject = 'sized'")).isEqualTo(numbers(0, 25));
      assertThat(walhouse.output()).doesNotContain("pass-word");
    }
  }

  private static void storesPayloadsByteForByte(NatsFixture fixture) throws Exception {
    byte[] large = new byte[1 << 20];
    new Random(1).nextBytes(large);
    List<byte[]> payloads =
        List.of(
            new byte[0], "it's \\ \"so\"\r\n');--".getBytes(UTF_8), new byte[] {0, -1, -61}, large);
    for (int i = 0; i < payloads.size(); i++) {
      fixture.client.publish("prompt.bytes." + i, payloads.get(i));
    }
    // The Java client would refuse to send this header, and to read it.
    try (var other = new Socket(InetAddress.getLoopbackAddress(), fixture.nats.port())) {
      String headers = "NATS/1.0\r\nodd name: \u0001é\r\n\r\n";
      int length = headers.getBytes(UTF_8).length;
      other
          .getOutputStream()
          .write(
              "CONNECT {\"headers\":true,\"user\":\"bridge\",\"pass\":\"pass-word\"}\r\nHPUB prompt.größe.注文 %d %d\r\n%sbody\r\n"
                  .formatted(length, length + 4, headers)
                  .getBytes(UTF_8));
      fixture.awaitCount("Messages", 5);
    }
    assertThat(
            fixture.column(
                "SELECT lower(hex(Content)) FROM Messages WHERE Subject LIKE 'prompt.bytes%' ORDER BY Subject"))
        .isEqualTo(payloads.stream().map(HexFormat.of()::formatHex).toList());
    assertThat(fixture.contents("Messages WHERE Subject = 'prompt.größe.注文'"))
        .containsExactly("body");
    assertThat(
            fixture.target.query(
                "SELECT uniqExact(toUUID(Id)), groupUniqArray(ClientId), min(now() - CreateDateTime BETWEEN 0 AND 300) FROM Messages"))
        .containsExactly(List.of("5", "['the_client']", "1"));
  }

  private static void batchesWhatIsNotBuffered(NatsFixture fixture) throws Exception {
    fixture.publish("prompt.many", numbers(0, 4000));
    fixture.awaitMetric("messages_inserted{table=\"Messages\"}", 4005);
    assertThat(fixture.contents("Messages WHERE Subject = 'prompt.many'"))
        .isEqualTo(numbers(0, 4000));
    assertThat(fixture.metric("messages_got{name=\"prompt.>\"}")).isEqualTo(4005);
    assertThat(
            fixture.target.number(
                "SELECT max(max_block_number) FROM system.parts WHERE database = currentDatabase() AND table = 'Messages'"))
        .isLessThan(200);
  }

  private static void flushesBySizeAndByTime(NatsFixture fixture) throws Exception {
    long start = System.nanoTime();
    fixture.publish("sized", numbers(0, 25));
    fixture.publish("timed", numbers(0, 3));
    fixture.awaitCount("Messages WHERE Subject = 'timed'", 3);
    assertThat(System.nanoTime() - start).isGreaterThan(1_000_000_000);
    assertThat(fixture.contents("Messages WHERE Subject = 'sized'")).isEqualTo(numbers(0, 20));
    fixture.awaitMetric("messages_queue{queue=\"sized\"}", 5);
  }

  private static void sharesAQueueGroupsMessages(NatsFixture fixture) throws Exception {
    List<Message> others = new CopyOnWriteArrayList<>();
    fixture.client.createDispatcher(others::add).subscribe("shared", "team");
    fixture.publish("shared", numbers(0, 200));
    Waits.await("both shares")
        .until(
            () ->
                others.size() + fixture.metric("messages_inserted{table=\"`Made here`\"}") >= 200);
    List<String> all = new ArrayList<>(fixture.contents("`Made here_current`"));
    assertThat(all).hasSizeBetween(1, 199);
    others.forEach(message -> all.add(new String(message.getData(), UTF_8)));
    assertThat(all).containsExactlyInAnyOrderElementsOf(numbers(0, 200));
  }

  @Test
  void buffersThroughAnOutageAndAccountsForEveryMessage() throws Exception {
    try (var fixture =
        new NatsFixture(NatsServer.start(NatsFixture.LOGIN), SharedServers.CLICKHOUSE)) {
      fixture.proxy.refuse();
      WalhouseProcess walhouse =
          fixture.start("  buffer_bytes: 1048576\nsubjects: [{name: a, table_name: t}]");
      fixture.publish("a", numbers(0, 12_000));
      fixture.awaitMetric("messages_got{name=\"a\"}", 12_000);
      int dropped = (int) fixture.metric("walhouse_nats_dropped_total{name=\"a\"}");
      assertThat(dropped).isBetween(4000, 6000);
      walhouse.awaitOutput(dropped + " in all");

      fixture.proxy.restore();
      fixture.awaitMetric("messages_inserted{table=\"t\"}", 12_000 - dropped);
      assertThat(fixture.contents("t")).isEqualTo(numbers(0, 12_000 - dropped));

      fixture.proxy.refuse();
      fixture.publish("a", numbers(0, 7));
      assertThat(walhouse.terminate()).isOne();
      assertThat(walhouse.output()).contains("Stopped with 7 messages of subject a unconfirmed");
    }
  }
}
