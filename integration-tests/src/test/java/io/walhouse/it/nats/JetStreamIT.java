package io.walhouse.it.nats;

import static io.walhouse.it.nats.Bridge.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.Servers;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.NatsServer;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.util.List;
import org.junit.jupiter.api.Test;

class JetStreamIT {
  @Test
  void losesNothingToCrashesAndOutages() throws Exception {
    String yaml =
        """
          ack_wait: 2s
          buffer_bytes: 2097152
        subjects: [{name: "orders.*", queue: team, table_name: t}]""";
    try (var clickHouse = ClickHouseServer.start();
        var bridge = new Bridge(NatsServer.start(Bridge.LOGIN), clickHouse)) {
      bridge.addStream("ORDERS", "orders.>");
      bridge.store("orders.old", numbers(0, 1000));
      WalhouseProcess first = bridge.start(yaml);
      bridge.awaitAcknowledged("ORDERS");
      bridge.target.execute("SYSTEM STOP MERGES t");

      // The rows arrive, but the process dies before it hears so.
      bridge.proxy.hangReplies();
      bridge.store("orders.doubtful", numbers(1000, 1001));
      bridge.awaitCount("t", 1001);
      first.kill();
      bridge.proxy.restore();
      WalhouseProcess second = bridge.start(yaml);
      bridge.awaitAcknowledged("ORDERS");
      assertThat(bridge.target.query("SELECT count(), uniqExact(Id) FROM t"))
          .containsExactly(List.of("1002", "1001"));

      // More than the buffer holds is published while ClickHouse is down.
      clickHouse.kill();
      bridge.store("orders.outage", numbers(1001, 30_000));
      Waits.await("deliveries").until(() -> bridge.consumer("ORDERS").getNumAckPending() > 1000);
      assertThat(bridge.consumer("ORDERS").getAckFloor().getStreamSequence()).isEqualTo(1001);
      second.kill();

      WalhouseProcess third = bridge.start(yaml);
      Waits.await("deliveries").until(() -> bridge.metric("messages_got{name=\"orders.*\"}") > 0);
      bridge.nats.restart();
      clickHouse.restart();
      bridge.awaitCount("t_current", 30_000);
      bridge.awaitAcknowledged("ORDERS");
      assertThat(bridge.contents("t_current")).isEqualTo(numbers(0, 30_000));
      assertThat(third.terminate()).as(third.output()).isZero();
    }
  }

  @Test
  void holdsMessagesPastTheServersPatienceAndTypesJson() throws Exception {
    try (var bridge = new Bridge(NatsServer.start(Bridge.LOGIN), Servers.CLICKHOUSE)) {
      bridge.addStream("SLOW", "slow.*");
      bridge.addStream("SALES", "sales");
      bridge.target.execute(Bridge.TABLE.formatted("plain"));
      bridge.scratch.write(
          "mapper.json",
          """
          {"data": [{"source_table": "sales",
            "remap": {"Id": "{Id}", "total": "{total}", "city": "{buyer.city}", "at": "{at}", "tags": "{tags}"},
            "types": {"total": "Decimal(20, 2)", "city": "String", "at": "DateTime('UTC')", "tags": "Array(String)"}}]}""");
      WalhouseProcess walhouse =
          bridge.start(
              """
                ack_wait: 1s
              mapper_file: mapper.json
              subjects:
                - {name: slow.timed, table_name: plain, use_buffer: true, buffer_config: {max_size: 99, max_wait: 3s}}
                - {name: slow.held, table_name: plain, use_buffer: true, buffer_config: {max_size: 99, max_wait: 1h}}
                - {name: sales, table_name: sales}""");
      bridge.store("slow.held", numbers(0, 5));
      bridge.store("slow.timed", numbers(5, 10));
      bridge.store(
          "sales",
          List.of(
              """
              {"total": 12345678901234567.89, "buyer": {"city": "Köln"}, "at": "2026-03-01T10:00:00+01:00", "tags": ["a"], "x": 1}""",
              "{\"total\": 2}",
              "{\"total\": \"plenty\"}",
              "no JSON",
              ""));
      bridge.awaitAcknowledged("SALES");
      assertThat(
              bridge.column(
                  "SELECT toString((total, city, at, tags)) FROM sales_current ORDER BY total"))
          .containsExactly(
              "(2,NULL,NULL,[])", "(12345678901234567.89,'Köln','2026-03-01 09:00:00',['a'])");
      assertThat(bridge.contents("sales_rejected")).containsExactly("", "no JSON");
      assertThat(bridge.column("SELECT value FROM _walhouse_dead_letters"))
          .singleElement()
          .asString()
          .contains("plenty");

      bridge.awaitCount("plain", 5);
      assertThat(bridge.contents("plain")).isEqualTo(numbers(5, 10));
      assertThat(walhouse.terminate()).as(walhouse.output()).isZero();
      assertThat(bridge.contents("plain")).isEqualTo(numbers(0, 10));
      assertThat(bridge.client.jetStreamManagement().getConsumers("SLOW"))
          .hasSize(2)
          .allMatch(consumer -> consumer.getNumAckPending() == 0);
    }
  }
}
