package io.walhouse.standalone.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.net.URLDecoder;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A request that has passed the guards.
 *
 * @param parameters what the groups of the route's pattern matched
 * @param accept the Accept header, or empty
 */
public record ApiRequest(URI uri, List<String> parameters, String accept, String body) {

  /** The source that the request is narrowed to, or null. */
  public @Nullable String connector() {
    return query("connector").orElse(null);
  }

  public Optional<String> query(String name) {
    return Pattern.compile("&")
        .splitAsStream(requireNonNullElse(uri.getRawQuery(), ""))
        .filter(pair -> pair.startsWith(name + "="))
        .map(pair -> URLDecoder.decode(pair.substring(name.length() + 1), UTF_8))
        .findFirst();
  }
}
