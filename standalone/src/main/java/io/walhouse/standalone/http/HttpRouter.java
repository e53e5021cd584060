package io.walhouse.standalone.http;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.standalone.config.SourceNames;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the handler of a method and path. */
public final class HttpRouter implements JsonApi {
  private final List<Route> routes = new ArrayList<>();

  /**
   * An {@link ActionableException} that it throws means that the pipeline cannot serve the request
   * now.
   */
  public interface Handler {
    HttpReply handle(ApiRequest request) throws InterruptedException;
  }

  private record Route(String method, Pattern path, boolean open, Handler handler) {}

  /** {@code path} is a regular expression. */
  public void add(String method, String path, Handler handler) {
    routes.add(new Route(method, Pattern.compile("(?:" + path + ")/?"), false, handler));
  }

  /** A GET that needs no token, and so must tell nothing that is private. */
  public void addOpen(String path, Handler handler) {
    routes.add(new Route("GET", Pattern.compile(path), true, handler));
  }

  boolean isOpen(String method, URI uri) {
    return routes.stream()
        .anyMatch(
            route ->
                route.open()
                    && route.method().equals(method)
                    && route.path().matcher(uri.getPath()).matches());
  }

  HttpReply route(String method, URI uri, String accept, String body) {
    List<String> allowed = new ArrayList<>();
    for (Route route : routes) {
      Matcher path = route.path().matcher(uri.getPath());
      if (path.matches() && route.method().equals(method)) {
        return handle(
            route,
            new ApiRequest(
                uri,
                IntStream.rangeClosed(1, path.groupCount()).mapToObj(path::group).toList(),
                accept,
                body));
      } else if (path.matches()) {
        allowed.add(route.method());
      }
    }
    return allowed.isEmpty()
        ? HttpReply.error(404, "There is no such route.")
        : HttpReply.error(405, "This route takes " + String.join(" or ", allowed) + ".");
  }

  private static HttpReply handle(Route route, ApiRequest request) {
    try {
      return route.handler().handle(request);
    } catch (SourceNames.Unknown e) {
      return HttpReply.error(400, String.valueOf(e.getMessage()));
    } catch (ActionableException e) {
      return HttpReply.error(503, String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return HttpReply.error(503, "Walhouse is stopping.");
    }
  }

  @Override
  public JsonNode call(String method, String path, @Nullable JsonNode body) {
    HttpReply reply = route(method, URI.create(path), "", body == null ? "" : body.toString());
    JsonNode json = Json.read(reply.body(), JsonNode.class);
    if (reply.status() >= 300) {
      throw JsonApi.refusal(reply.status(), json);
    }
    return json;
  }
}
