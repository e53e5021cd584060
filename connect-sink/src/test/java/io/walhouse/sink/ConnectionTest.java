package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.shape;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.client.ServerAddress;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.TcpProxy;
import java.util.Map;
import org.apache.kafka.common.config.ConfigValue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectionTest {
  private static final Shape T = shape("t", column(1, "id", ValueKind.INT32));

  @AutoClose private final SinkTaskDriver host = new SinkTaskDriver();

  private Map<String, String> errors() {
    return new ClickHouseSinkConnector()
        .validate(host.settings).configValues().stream()
            .filter(value -> !value.errorMessages().isEmpty())
            .collect(toMap(ConfigValue::name, value -> String.join(" ", value.errorMessages())));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {"p@ss:w/o#r?d|x p@ss:w/o#r?d|x", "p%40ss+%C3%A9 p@ss+é", "100% 100%", "%ff %ff"})
  void readsPasswordsRawOrEncoded(String written, String meant) {
    assertThat(ServerAddress.parseAll("https://me:" + written + "@a/db | http://b:1"))
        .containsExactly(
            new ServerAddress(true, "a", 8443, "db", "me", meant),
            new ServerAddress(false, "b", 1, "default", "default", ""));
  }

  @Test
  void pinsEachProblemToItsKey() {
    assertThat(errors()).isEmpty();

    host.settings.put(SinkConfig.CLUSTER, "nowhere");
    assertThat(errors()).containsOnlyKeys(SinkConfig.CLUSTER);

    host.settings.put(SinkConfig.PASSWORD, "wrong-secret");
    assertThat(errors()).containsOnlyKeys(SinkConfig.PASSWORD);
    assertThatThrownBy(host::task)
        .isInstanceOf(ActionableException.class)
        .hasMessageContaining("password")
        .hasMessageNotContaining("secret");

    try (TcpProxy closed = TcpProxy.to(SinkTaskDriver.SERVER.port())) {
      closed.refuse();
      host.settings.put(SinkConfig.URL, host.db.url(closed));
      assertThat(errors().get(SinkConfig.URL)).contains("does not answer").doesNotContain("secret");
    }

    host.settings.put(SinkConfig.URL, "tcp://me:secret@localhost");
    host.settings.put(SinkConfig.SSL_CA, "missing.pem");
    assertThat(errors()).containsOnlyKeys(SinkConfig.URL, SinkConfig.SSL_CA);
    assertThat(errors().toString()).doesNotContain("secret");
  }

  @Test
  void compressesInserts() {
    host.settings.put(SinkConfig.COMPRESSION, "lz4");
    Shape texts =
        shape("texts", column(1, "id", ValueKind.INT32), column(2, "text", ValueKind.TEXT));
    host.send(
        host.begin(texts), host.insert(texts, 1, "ab".repeat(2 << 20)), host.insert(texts, 2, "c"));
    assertThat(host.rows("(SELECT id, countSubstrings(text, 'ab') FROM texts)"))
        .containsExactly("1 2097152", "2 0");
  }

  @Test
  void httpsVerifiesUnlessToldNotTo() {
    try (ClickHouseServer server = ClickHouseServer.startWithTls();
        SinkTaskDriver secure = new SinkTaskDriver(server.createDatabase())) {
      assertThatThrownBy(secure::task)
          .isInstanceOf(ActionableException.class)
          .hasMessageContaining(SinkConfig.SSL_CA);

      secure.settings.put(SinkConfig.SSL_MODE, "require");
      secure.send(secure.begin(T), secure.insert(T, 1));
      secure.crash();

      secure.settings.remove(SinkConfig.SSL_MODE);
      secure.settings.put(SinkConfig.SSL_CA, server.caCertificate().toString());
      secure.send(secure.insert(T, 2));
      assertThat(secure.rows("t_current")).containsExactly("1", "2");
    }
  }
}
