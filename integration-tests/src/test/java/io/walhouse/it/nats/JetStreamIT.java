package io.walhouse.it.nats;

import static io.walhouse.it.nats.NatsFixture.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.SharedServers;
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
        var fixture = new NatsFixture(NatsServer.start(NatsFixture.LOGIN), clickHouse)) {
      fixture.addStream("ORDERS", "orders.>");
      fixture.store("orders.old", numbers(0, 1000));
      WalhouseProcess first = fixture.start(yaml);
      fixture.awaitAcknowledged("ORDERS");
      fixture.target.execute("SYSTEM STOP MERGES t");

      // The rows arrive, but the process dies before it hears so.
      fixture.proxy.hangReplies();
      fixture.store("orders.doubtful", numbers(1000, 1001));
      fixture.awaitCount("t", 1001);
      first.kill();
      fixture.proxy.restore();
      WalhouseProcess second = fixture.start(yaml);
      fixture.awaitAcknowledged("ORDERS");
      assertThat(fixture.target.query("SELECT count(), uniqExact(Id) FROM t"))
          .containsExactly(List.of("1002", "1001"));

      // More than the buffer holds is published while ClickHouse is down.
      clickHouse.kill();
      fixture.store("orders.outage", numbers(1001, 30_000));
      Waits.await("deliveries").until(() -> fixture.consumer("ORDERS").getNumAckPending() > 1000);
      assertThat(fixture.consumer("ORDERS").getAckFloor().getStreamSequence()).isEqualTo(1001);
      second.kill();

      WalhouseProcess third = fixture.start(yaml);
      Waits.await("deliveries").until(() -> fixture.metric("messages_got{name=\"orders.*\"}") > 0);
      fixture.nats.restart();
      clickHouse.restart();
      fixture.awaitCount("t_current", 30_000);
      fixture.awaitAcknowledged("ORDERS");
      assertThat(fixture.contents("t_current")).isEqualTo(numbers(0, 30_000));
      assertThat(third.terminate()).as(third.output()).isZero();
    }
  }

  @Test
  void holdsMessagesPastTheServersPatienceAndTypesJson() throws Exception {
    try (var fixture =
        new NatsFixture(NatsServer.start(NatsFixture.LOGIN), SharedServers.CLICKHOUSE)) {
      fixture.addStream("SLOW", "slow.*");
      fixture.addStream("SALES", "sales");
      fixture.target.execute(NatsFixture.TABLE.formatted("plain"));
      fixture.scratch.write(
          "mapper.json",
          """
          {"data": [{"source_table": "sales",
            "remap": {"Id": "{Id}", "total": "{total}", "city": "{buyer.city}", "at": "{at}", "tags": "{tags}"},
            "types": {"total": "Decimal(20, 2)", "city": "String", "at": "DateTime('UTC')", "tags": "Array(String)"}}]}""");
      WalhouseProcess walhouse =
          fixture.start(
              """
                ack_wait: 1s
              mapper_file: mapper.json
              subjects:
                - {name: slow.timed, table_name: plain, use_buffer: true, buffer_config: {max_size: 99, max_wait: 3s}}
                - {name: slow.held, table_name: plain, use_buffer: true, buffer_config: {max_size: 99, max_wait: 1h}}
                - {name: sales, table_name: sales}""");
      fixture.store("slow.held", numbers(0, 5));
      fixture.store("slow.timed", numbers(5, 10));
      fixture.store(
          "sales",
          List.of(
              """
              {"total": 12345678901234567.89, "buyer": {"city": "Köln"}, "at": "2026-03-01T10:00:00+01:00", "tags": ["a"], "x": 1}""",
              "{\"total\": 2}",
              "{\"total\": \"plenty\"}",
              "no JSON",
              ""));
      fixture.awaitAcknowledged("SALES");
      assertThat(
              fixture.column(
                  "SELECT toString((total, city, at, tags)) FROM sales_current ORDER BY total"))
          .containsExactly(
              "(2,NULL,NULL,[])", "(12345678901234567.89,'Köln','2026-03-01 09:00:00',['a'])");
      assertThat(fixture.contents("sales_rejected")).containsExactly("", "no JSON");
      assertThat(fixture.column("SELECT value FROM _walhouse_dead_letters"))
          .singleElement()
          .asString()
          .contains("plenty");

      fixture.awaitCount("plain", 5);
      assertThat(fixture.contents("plain")).isEqualTo(numbers(5, 10));
      aRefusingTableWaitsAlone(fixture);
      assertThat(walhouse.terminate()).as(walhouse.output()).isZero();
      assertThat(fixture.contents("plain")).isEqualTo(numbers(0, 10));
      assertThat(fixture.client.jetStreamManagement().getConsumers("SLOW"))
          .hasSize(2)
          .allMatch(consumer -> consumer.getNumAckPending() == 0);
    }
  }

  private static void aRefusingTableWaitsAlone(NatsFixture fixture) throws Exception {
    fixture.target.execute("ALTER TABLE sales ADD CONSTRAINT small CHECK ifNull(total, 0) < 100");
    fixture.store("sales", List.of("{\"total\": 100}", "{\"total\": 3}"));
    fixture.store("sales", List.of("still no JSON"));
    fixture.awaitAcknowledged("SALES");
    assertThat(fixture.contents("sales_rejected")).contains("still no JSON");
    assertThat(fixture.column("SELECT total FROM sales WHERE total BETWEEN 3 AND 100")).isEmpty();

    fixture.target.execute("ALTER TABLE sales DROP CONSTRAINT small");
    fixture.awaitCount("sales", 4);
    assertThat(fixture.column("SELECT total FROM sales WHERE total BETWEEN 3 AND 100"))
        .containsExactlyInAnyOrder("3", "100");
  }
}
