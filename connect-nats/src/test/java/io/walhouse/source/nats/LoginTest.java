package io.walhouse.source.nats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nats.client.NKey;
import io.nats.client.support.JwtUtils;
import io.walhouse.contract.ActionableException;
import io.walhouse.testkit.NatsServer;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.ScratchDirectory;
import io.walhouse.testkit.Waits;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class LoginTest {
  @Test
  void refusesSettingsThatWouldHaveNoEffect() {
    assertThatThrownBy(
            () ->
                new NatsTaskDriver(
                    "nats://127.0.0.1:1", "nats.pasword", "hush", "subjects.b.name", "b"))
        .hasMessageContainingAll("Did you mean nats.password?", "subjects.b.name: Add its alias")
        .hasMessageNotContaining("hush");
  }

  @Test
  void takesATokenAndAClientCertificateOverTls() {
    try (var server =
        NatsServer.startWithTls(
            "verify: true, ca_file: ca.crt", "authorization { token: s3cret }")) {
      Path authority = server.caCertificate();
      assertConnects(
          server.url().replace("127.0.0.1", "localhost"),
          NatsConfig.TOKEN,
          "s3cret",
          NatsConfig.TLS_CA,
          authority.toString(),
          NatsConfig.TLS_KEYSTORE,
          authority.resolveSibling("server.p12").toString(),
          NatsConfig.TLS_KEYSTORE_PASSWORD,
          "walhouse");
    }
  }

  @Test
  void refusesAnUnknownAuthorityAndAnotherHostsCertificate() {
    try (var server = NatsServer.startWithTls("cert_file: ca.crt, key_file: ca.key", "")) {
      assertThat(refusal(server.url().replace("tls:", "nats:")))
          .contains("TLS with NATS", "certification path");
      assertThat(refusal(server.url(), NatsConfig.TLS_CA, server.caCertificate().toString()))
          .contains("TLS with NATS", "subject alternative names");
    }
  }

  @Test
  void refusesAServerWithoutTlsWhenTlsIsAskedFor() {
    try (var server = NatsServer.startWithoutJetStream("")) {
      assertThat(refusal(server.url().replace("nats:", "tls:")))
          .contains("TLS with NATS", "Check that the server has TLS");
    }
  }

  @Test
  void takesACredentialsFile() throws Exception {
    NKey operator = NKey.createOperator(null);
    NKey account = NKey.createAccount(null);
    NKey user = NKey.createUser(null);
    String configuration =
        "operator: \"%s\"\nresolver: MEMORY\nresolver_preload { %s: \"%s\" }"
            .formatted(
                jwt(operator, operator, "operator"),
                new String(account.getPublicKey()),
                jwt(operator, account, "account"));
    try (var server = NatsServer.startWithoutJetStream(configuration);
        var scratch = new ScratchDirectory("creds")) {
      String creds =
          String.format(
              JwtUtils.NATS_USER_JWT_FORMAT,
              jwt(account, user, "user"),
              new String(user.getSeed()));
      assertConnects(
          server.url(), NatsConfig.CREDENTIALS, scratch.write("user.creds", creds).toString());
      assertThat(refusal(server.url())).contains("turns the login down");
    }
  }

  private static String jwt(NKey issuer, NKey subject, String type) throws Exception {
    String claims =
        """
        {"type":"%s","version":2,"subs":-1,"data":-1,"payload":-1,"limits":{"subs":-1,"data":-1,"payload":-1,"conn":-1,"wildcards":true}}"""
            .formatted(type);
    return JwtUtils.issueJWT(
        issuer,
        new String(subject.getPublicKey()),
        type,
        null,
        1,
        new String(issuer.getPublicKey()),
        () -> claims);
  }

  @Test
  void namesARefusalWithoutTheSecret() {
    String users =
        "authorization { users: [{user: u, password: right, permissions: {subscribe: [\"b.*\", \"_INBOX.>\"]}}] }";
    try (var server = NatsServer.start(users)) {
      assertThat(refusal(server.url().replace("//", "//u:wrong@")))
          .contains("turns the login down", "127.0.0.1")
          .doesNotContain("wrong");
      assertThat(refusal(server.url(), NatsConfig.USER, "u", NatsConfig.PASSWORD, "right"))
          .contains("Permissions Violation", "a.*");
    }
    assertThat(refusal("nats://u:wrong@127.0.0.1:" + Ports.free(), NatsConfig.MAX_RECONNECTS, "0"))
        .contains("cannot be reached")
        .doesNotContain("wrong");
  }

  @Test
  void usesCoreNatsForAUserWhoMayOnlySubscribe() {
    String users =
        "authorization { users: [{user: u, password: p, permissions: {subscribe: \"a.*\", publish: {deny: \">\"}}}] }";
    try (var server = NatsServer.start(users)) {
      assertConnects(server.url(), NatsConfig.USER, "u", NatsConfig.PASSWORD, "p");
    }
  }

  private static void assertConnects(String url, String... settings) {
    try (var driver = new NatsTaskDriver(url, settings)) {
      assertThat(driver.take(1))
          .singleElement()
          .extracting(record -> record.topic())
          .isEqualTo("walhouse.nats.t");
    }
  }

  private static String refusal(String url, String... settings) {
    try (var driver = new NatsTaskDriver(url, settings)) {
      return assertThatThrownBy(
              () -> Waits.await("a refusal").until(driver.task::poll, any -> false))
          .isInstanceOf(ActionableException.class)
          .actual()
          .getMessage();
    }
  }
}
