package io.walhouse.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class ClickHouseServerTest {
  @Test
  void keepsItsDataAcrossAKillAndServesHttps() throws Exception {
    try (var server = ClickHouseServer.startWithTls();
        var database = server.createDatabase()) {
      database.execute(
          "CREATE TABLE t (a String, b Nullable(Int8)) ENGINE MergeTree ORDER BY a",
          "INSERT INTO t VALUES ('é\\t', NULL)");
      server.kill();
      assertThatThrownBy(() -> database.execute("SELECT 1")).hasMessageContaining("Connect");
      server.restart();

      assertThat(database.query("SELECT * FROM t")).containsExactly(Arrays.asList("é\t", null));
      assertThat(overHttps(server, server.password())).isEqualTo("1\n");
      assertThat(overHttps(server, "wrong")).contains("AUTHENTICATION_FAILED");
    }
  }

  private static String overHttps(ClickHouseServer server, String password) throws Exception {
    var trust = new Certificates(server.caCertificate().getParent()).sslContext();
    var uri =
        URI.create(
            "https://%s:%d/?query=SELECT+1&user=%s&password=%s"
                .formatted(server.host(), server.httpsPort(), server.user(), password));
    return HttpClient.newBuilder()
        .sslContext(trust)
        .build()
        .send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString())
        .body();
  }
}
