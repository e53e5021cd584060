package io.walhouse.it.standalone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.nats.client.Nats;
import io.walhouse.testkit.NatsServer;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** How a process with several sources ends. */
class StopIT extends StandaloneFixture {
  @Test
  void aSourceThatFailsAfterAnotherHasStoppedSetsTheExitCode() throws Exception {
    try (var nats = NatsServer.start();
        var proxy = TcpProxy.to(ch.server().port())) {
      ch.execute(
          "CREATE TABLE messages (Subject String, Content String) ENGINE = MergeTree ORDER BY Subject");
      for (String name : List.of("idle", "busy")) {
        write(
            name,
            Map.of(
                "connector.class",
                "NatsSourceConnector",
                "nats.servers",
                nats.url(),
                "subjects",
                "one",
                "subjects.one.name",
                name,
                "subjects.one.table",
                "messages"));
      }
      write(
          "sink",
          Map.of("connector.class", "ClickHouseSinkConnector", "clickhouse.url", ch.url(proxy)));
      WalhouseProcess process = walhouse("run", "idle.json", "busy.json", "sink.json");
      Waits.await("both subscriptions")
          .failFast(process::assertAlive)
          .until(() -> process.output().split("Subscribed to NATS", -1).length > 2);

      proxy.refuse();
      var client = Nats.connect(nats.url());
      client.publish("busy", "unwritten".getBytes(UTF_8));
      client.flush(Waits.PATIENCE);
      client.close();
      Waits.await("the message")
          .until(
              () -> http("GET", "/metrics", "").body().contains("messages_got{name=\"busy\"} 1"));

      assertThat(process.terminate()).as(process::output).isOne();
      assertThat(process.output()).contains("Source busy: Not all records of busy were confirmed");
    }
  }

  private void write(String name, Map<String, String> settings) throws IOException {
    new ObjectMapper().writeValue(directory.resolve(name + ".json").toFile(), settings);
  }
}
