package io.walhouse.sink.client;

import com.clickhouse.client.api.ClientMisconfigurationException;
import com.clickhouse.client.api.ServerException;
import io.walhouse.sink.config.ServerAddress;
import java.security.cert.CertificateException;
import java.util.Set;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * The one place that classes a failed request as transient or permanent. An unknown error code is
 * permanent.
 */
final class ErrorClassifier {
  private static final Set<Integer> TRANSIENT =
      Set.of(
          3, 32, 33, 95, 96, 209, 210, 279, 297, // a connection broke
          159, 236, 341, 394, 735, // timed out, or cancelled as by a shutdown
          173, 201, 202, 203, 241, 243, 364, 439, 745, 749, 762, 777, 778, // short of resources
          252, 574, 692, // merges, sends or mutations are behind
          164, 242, 774, // read-only
          216, 218, 473, 517, // another request is in the way
          225, 244, 254, 265, 285, 286, 289, 319, 369, 415, 416, 529, 571, 904, 999, // replication
          107, 425, 499, 500); // a file has moved, or the disk or the object storage failed

  /** The session is on another server, or the request before has not let go of it yet. */
  private static final Set<Integer> MISSED_SESSION = Set.of(372, 373);

  private static final int UNKNOWN_STATUS_OF_INSERT = 319;

  private ErrorClassifier() {}

  /** {@code withRows} says that the server's message may quote values. */
  static ConnectException classify(
      ServerAddress address, String subject, boolean withRows, Throwable failure) {
    String server = "ClickHouse at " + address;
    Throwable root = failure;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof ServerException answer) {
        return classify(server, subject, withRows, answer);
      }
      if (cause instanceof CertificateException
          || cause instanceof SSLPeerUnverifiedException
          || cause instanceof ClientMisconfigurationException) {
        return new RequestRefusedException(
            RequestRefusedException.Reason.CERTIFICATE,
            "The certificate of " + server + " cannot be verified: " + sentence(cause.getMessage()),
            null);
      }
      root = cause;
    }
    return new ServerUnavailableException(
        server + " does not answer: " + sentence(root.toString()), false);
  }

  private static ConnectException classify(
      String server, String subject, boolean withRows, ServerException answer) {
    int code = answer.getCode();
    String message = sentence(answer.getMessage());
    if (TRANSIENT.contains(code)
        || MISSED_SESSION.contains(code)
        || (code == 0 && answer.getTransportProtocolCode() >= 500)) {
      return new ServerUnavailableException(
          server + " cannot take " + subject + " now: " + message,
          code != UNKNOWN_STATUS_OF_INSERT,
          MISSED_SESSION.contains(code));
    }
    RequestRefusedException.Reason reason =
        switch (code) {
          case 0 -> RequestRefusedException.Reason.NOT_CLICKHOUSE;
          case 192, 193, 194, 195, 516 -> RequestRefusedException.Reason.LOGIN;
          case 291, 497 -> RequestRefusedException.Reason.PRIVILEGE;
          case 701 -> RequestRefusedException.Reason.CLUSTER;
          case 452 -> RequestRefusedException.Reason.SETTING;
          case 57 -> RequestRefusedException.Reason.NAME_TAKEN;
          case 60, 81 -> RequestRefusedException.Reason.MISSING_TABLE;
          case 6, 27, 38, 41, 70, 72, 117, 131, 153, 190, 349, 376, 395, 407, 469 ->
              RequestRefusedException.Reason.BAD_RECORD;
          default -> RequestRefusedException.Reason.UNKNOWN;
        };
    String refused = server + " refused " + subject;
    if (reason == RequestRefusedException.Reason.LOGIN) {
      return new RequestRefusedException(
          reason, server + " refused the user or the password.", null);
    }
    return withRows
            && (reason == RequestRefusedException.Reason.BAD_RECORD
                || reason == RequestRefusedException.Reason.UNKNOWN)
        ? new RequestRefusedException(reason, refused + " with error " + code + ".", message)
        : new RequestRefusedException(reason, refused + ": " + message, null);
  }

  private static String sentence(@Nullable String text) {
    String line = String.valueOf(text).replaceFirst("(?s)\\s*\\((version|queryId=) .*", "");
    return (line.length() > 600 ? line.substring(0, 600) : line) + (line.endsWith(".") ? "" : ".");
  }
}
