package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.shape;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.config.ServerAddress;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.TcpProxy;
import java.net.URLEncoder;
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
            new ServerAddress(true, "a", 8443, "db", "me", meant, Map.of()),
            new ServerAddress(false, "b", 1, "default", "default", "", Map.of()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "jdbc:clickhouse://a http://a:8123 default default ''",
        "jdbc:ch://a:1/db?user=me&password=p%26w%2B http://a:1 db me p&w+",
        "JDBC:ClickHouse:HTTPS://a?database=db https://a:8443 db default ''",
        "jdbc:clickhouse://me:pw@a/db?ssl=true https://a:8443 db me pw",
        "jdbc:clickhouse:http://[::1]:2/ http://[::1]:2 default default ''"
      })
  void readsJdbcUrls(String url, String server, String database, String user, String password) {
    assertThat(ServerAddress.parseAll("http://first | " + url).get(1))
        .extracting(
            ServerAddress::toString,
            ServerAddress::database,
            ServerAddress::user,
            ServerAddress::password)
        .containsExactly(server, database, user, password);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "jdbc:clickhouse://a,b/db?password=secret 'one host'",
        "jdbc:clickhouse://a?password=%secret Percent-encode",
        "jdbc:clickhouse://a?password=my&secret=1 %26",
        "jdbc:clickhouse://a?socket_timeout=secret 'cannot read'",
        "jdbc:clickhouse://a/proxy/db?password=secret 'only the database'",
        "jdbc:clickhouse:tcp://a:9000?password=secret http[s]",
        "jdbc:postgresql://a?password=secret jdbc:clickhouse:"
      })
  void explainsABadJdbcUrlWithoutQuotingIt(String url, String advice) {
    host.settings.put(SinkConfig.URL, url);
    assertThat(errors().get(SinkConfig.URL)).contains(advice).doesNotContain("secret");
  }

  @Test
  void writesThroughAJdbcUrlWithItsParameters() {
    try (ClickHouseServer server = ClickHouseServer.startWithTls();
        SinkTaskDriver secure = new SinkTaskDriver(server.createDatabase())) {
      ServerAddress address = ServerAddress.parseAll(secure.db.url()).get(0);
      String url =
          "jdbc:clickhouse://%s:%d/%s?ssl=true&user=%s&password=%s&compress=1&socket_timeout=1"
              .formatted(
                  address.host(),
                  address.port(),
                  address.database(),
                  address.user(),
                  URLEncoder.encode(address.password(), UTF_8));
      secure.settings.put(SinkConfig.URL, url);
      assertThatThrownBy(secure::task).hasMessageContaining(SinkConfig.SSL_CA);

      secure.settings.put(SinkConfig.URL, url + "&sslmode=none");
      secure.send(secure.begin(T), secure.insert(T, 7));
      assertThat(secure.rows("t_current")).containsExactly("7");
    }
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
