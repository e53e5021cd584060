package io.walhouse.standalone.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.Headers;
import java.security.MessageDigest;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps out other machines that lack the token, and web pages of other origins. */
final class AccessGuard {
  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)(localhost|127(\\.\\d+){3}|\\[(::1|0:0:0:0:0:0:0:1)])(:\\d+)?");

  private final HttpEndpoint endpoint;

  AccessGuard(HttpEndpoint endpoint) {
    this.endpoint = endpoint;
  }

  /** The refusal, or null if the request may pass. */
  @Nullable HttpReply check(Headers headers) {
    String host = requireNonNullElse(headers.getFirst("Host"), "");
    String origin = headers.getFirst("Origin");
    // A proxy may rewrite Host. A page of another origin cannot add a header, since the browser
    // would first ask for a permission that is never given.
    if (origin != null
        && !headers.containsKey("X-Requested-With")
        && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(host)) {
      return HttpReply.error(
          403,
          "Requests from a page of another origin are refused. Behind a proxy, let it pass on the header Host or X-Requested-With.");
    }
    String token = endpoint.token();
    if (token != null) {
      // The server gives each byte of a header as one character.
      byte[] given =
          requireNonNullElse(headers.getFirst("Authorization"), "")
              .replaceFirst("(?i)^Bearer +", "")
              .getBytes(ISO_8859_1);
      return MessageDigest.isEqual(given, token.getBytes(UTF_8))
              || MessageDigest.isEqual(given, HttpEndpoint.ascii(token).getBytes(UTF_8))
          ? null
          : HttpReply.error(401, "Send the value of API_TOKEN as Authorization: Bearer TOKEN.");
    }
    if (!endpoint.address().getAddress().isLoopbackAddress()) {
      return HttpReply.error(
          401,
          "Walhouse listens beyond loopback, so this route needs API_TOKEN to be set and sent.");
    }
    // A page can point a name of its own at 127.0.0.1, and would then count as the same origin.
    return LOOPBACK.matcher(host).matches()
        ? null
        : HttpReply.error(403, "Use localhost or 127.0.0.1 as the host name, or set API_TOKEN.");
  }
}
