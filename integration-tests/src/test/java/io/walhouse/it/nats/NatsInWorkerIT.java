package io.walhouse.it.nats;

import static io.walhouse.it.nats.NatsFixture.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ConnectRest;
import io.walhouse.testkit.ConnectorConfigs;
import io.walhouse.testkit.NatsServer;
import io.walhouse.testkit.Waits;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The ready connector JSON and the built archives, in a Connect worker. */
class NatsInWorkerIT {
  @Test
  void carriesBothKindsOfSubjectThroughKafka() throws Exception {
    ConnectRest rest = SharedCluster.worker().rest();
    try (var fixture =
        new NatsFixture(NatsServer.start(NatsFixture.LOGIN), SharedServers.CLICKHOUSE)) {
      String name = fixture.target.name();
      Map<String, String> source = ConnectorConfigs.read("nats-source");
      source.putAll(
          Map.of(
              "nats.servers", fixture.nats.url(),
              "nats.user", "bridge",
              "nats.password", "pass-word",
              "nats.ack.wait.ms", "2000",
              "topic.prefix", name));
      Map<String, String> sink = ConnectorConfigs.read("clickhouse-sink");
      sink.put("clickhouse.url", fixture.target.url());
      sink.put("topics.regex", name + "\\..*");
      source.put("name", name + "-source");
      source.put("subjects.logs.name", "logs..x");
      assertThat(rest.validate(source)).containsOnlyKeys("subjects.logs.name");
      source.put("subjects.logs.name", "logs.*");

      fixture.addStream("ORDERS", "orders.>");
      fixture.store("orders.early", numbers(0, 3000));
      try {
        rest.put(name + "-source", source);
        rest.put(name + "-sink", sink);
        Waits.await("the first rows")
            .ignoreExceptions()
            .until(() -> fixture.consumer("ORDERS").getNumPending() == 0);
        rest.stop(name + "-source");
        fixture.store("orders.late", numbers(3000, 4000));
        rest.resume(name + "-source");
        fixture.awaitCount("order_messages_current", 4000);
        fixture.awaitAcknowledged("ORDERS");
        assertThat(fixture.contents("order_messages_current")).isEqualTo(numbers(0, 4000));

        byte[] payload = new byte[1 << 20];
        new Random(1).nextBytes(payload);
        fixture.client.publish("logs.binary", payload);
        fixture.awaitCount("logs", 1);
        assertThat(fixture.column("SELECT lower(hex(Content)) FROM logs"))
            .containsExactly(HexFormat.of().formatHex(payload));
      } finally {
        rest.delete(name + "-source");
        rest.delete(name + "-sink");
      }
    }
  }
}
