package io.walhouse.it.nats;

import static io.walhouse.it.nats.Bridge.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.Cluster;
import io.walhouse.it.support.Servers;
import io.walhouse.testkit.ConnectRest;
import io.walhouse.testkit.ConnectorConfigs;
import io.walhouse.testkit.NatsServer;
import io.walhouse.testkit.Waits;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The ready connector JSON and the built archives, in a Connect worker. */
class WorkerIT {
  @Test
  void carriesBothKindsOfSubjectThroughKafka() throws Exception {
    ConnectRest rest = Cluster.worker().rest();
    try (var bridge = new Bridge(NatsServer.start(Bridge.LOGIN), Servers.CLICKHOUSE)) {
      String name = bridge.target.name();
      Map<String, String> source = ConnectorConfigs.read("nats-source");
      source.putAll(
          Map.of(
              "nats.servers", bridge.nats.url(),
              "nats.user", "bridge",
              "nats.password", "pass-word",
              "nats.ack.wait.ms", "2000",
              "topic.prefix", name));
      Map<String, String> sink = ConnectorConfigs.read("clickhouse-sink");
      sink.put("clickhouse.url", bridge.target.url());
      sink.put("topics.regex", name + "\\..*");
      source.put("name", name + "-source");
      source.put("subjects.logs.name", "logs..x");
      assertThat(rest.validate(source)).containsOnlyKeys("subjects.logs.name");
      source.put("subjects.logs.name", "logs.*");

      bridge.addStream("ORDERS", "orders.>");
      bridge.store("orders.early", numbers(0, 3000));
      try {
        rest.put(name + "-source", source);
        rest.put(name + "-sink", sink);
        Waits.await("the first rows")
            .ignoreExceptions()
            .until(() -> bridge.consumer("ORDERS").getNumPending() == 0);
        rest.stop(name + "-source");
        bridge.store("orders.late", numbers(3000, 4000));
        rest.resume(name + "-source");
        bridge.awaitCount("order_messages_current", 4000);
        bridge.awaitAcknowledged("ORDERS");
        assertThat(bridge.contents("order_messages_current")).isEqualTo(numbers(0, 4000));

        byte[] payload = new byte[1 << 20];
        new Random(1).nextBytes(payload);
        bridge.client.publish("logs.binary", payload);
        bridge.awaitCount("logs", 1);
        assertThat(bridge.column("SELECT lower(hex(Content)) FROM logs"))
            .containsExactly(HexFormat.of().formatHex(payload));
      } finally {
        rest.delete(name + "-source");
        rest.delete(name + "-sink");
      }
    }
  }
}
