package io.walhouse.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.io.FileNotFoundException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;

class PostgresExceptionTest {
  @Test
  void aTlsFailureWhileConnectingIsPermanent() {
    var untrusted = new SSLHandshakeException("any");
    untrusted.initCause(new CertificateException());

    // A wrong host name has no cause.
    for (Exception cause : Arrays.asList(untrusted, new FileNotFoundException(), null)) {
      PostgresException failure =
          PostgresException.whileConnecting(new SQLException("any", "08006", cause));
      assertThat(failure.isTransient()).isFalse();
      assertThat(failure.toActionable("connecting").fix()).contains("DB_SSLROOTCERT");
    }
  }

  @Test
  void aConnectionThatIsCutWhileConnectingIsTransient() {
    for (Exception cause :
        List.of(
            new SocketException(),
            new SocketTimeoutException(),
            new EOFException(),
            new SSLException("any", new EOFException()))) {
      assertThat(
              PostgresException.whileConnecting(new SQLException("any", "08006", cause))
                  .isTransient())
          .isTrue();
    }
  }

  @Test
  void aFailureOfAnOpenConnectionIsTransientWhateverItsCause() {
    assertThat(
            new PostgresException(new SQLException("any", "08006", new SSLException("any")))
                .isTransient())
        .isTrue();
  }
}
