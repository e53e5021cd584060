package io.walhouse.standalone.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import io.walhouse.standalone.config.Environment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/** Where the HTTP server listens, and the token that it asks for. */
public record HttpEndpoint(InetSocketAddress address, @Nullable String token) {

  public static HttpEndpoint of(Environment environment) {
    String port = environment.get("HTTP_PORT").orElse("4000").strip();
    if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > 65535) {
      throw new ActionableException(
          "HTTP_PORT is " + port + ".", "Set it to a number up to 65535.");
    }
    return of(
        environment.get("HTTP_HOST").orElse("127.0.0.1").strip(),
        Integer.parseInt(port),
        environment);
  }

  public static HttpEndpoint of(String host, int port, Environment environment) {
    InetSocketAddress address = new InetSocketAddress(host, port);
    if (address.isUnresolved()) {
      throw new ActionableException(
          "HTTP_HOST " + host + " is not a known host.", "Set it to an address of this machine.");
    }
    return new HttpEndpoint(address, environment.get("API_TOKEN").map(String::strip).orElse(null));
  }

  public URI url() {
    InetAddress host = address.getAddress();
    String name = host.isAnyLocalAddress() ? "127.0.0.1" : host.getHostAddress();
    return URI.create(
        "http://" + (name.contains(":") ? "[" + name + "]" : name) + ":" + address.getPort());
  }

  public JsonApi client() {
    return new JsonClient(
        url(),
        token == null ? null : ascii(token),
        "Start `walhouse run`, or set HTTP_HOST and HTTP_PORT as they are set for it.");
  }

  /** The token for a client whose headers take only ASCII: any other is percent-encoded. */
  static String ascii(String token) {
    return token.matches("[ -~]*") ? token : URLEncoder.encode(token, UTF_8).replace("+", "%20");
  }

  @Override
  public String toString() {
    return url().toString();
  }
}
