package io.walhouse.standalone.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import java.net.URLEncoder;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Picks sources by their connectors' names, as {@code --connector} and {@code ?connector=} do. */
public final class SourceNames {
  private SourceNames() {}

  /** All of them, unless a name is given. Throws if no source has it. */
  public static <T> List<T> select(
      List<T> sources, Function<T, String> names, @Nullable String name) {
    if (name == null) {
      return sources;
    }
    List<T> named = sources.stream().filter(source -> names.apply(source).equals(name)).toList();
    if (named.isEmpty()) {
      throw new Unknown(name, sources.stream().map(names).toList());
    }
    return named;
  }

  /** The query that narrows a route to one source, or nothing. */
  public static String query(@Nullable String name) {
    return name == null ? "" : "?connector=" + encode(name);
  }

  /** For a path or a query. */
  public static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  /** A mistake in the request, not trouble of the pipeline. */
  public static final class Unknown extends ActionableException {
    private static final long serialVersionUID = 1;

    Unknown(String name, List<String> known) {
      super(
          "There is no source connector " + name + " here.",
          known.isEmpty() ? "" : "Name one of: " + String.join(", ", known) + ".");
    }
  }
}
