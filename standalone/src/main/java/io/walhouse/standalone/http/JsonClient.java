package io.walhouse.standalone.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.contract.runtime.Polling;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A {@link JsonApi} over HTTP, and the only layer that repeats requests. A user and password in the
 * address become basic authentication.
 */
public final class JsonClient implements JsonApi {
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(100);
  private static final Duration RETRY_TIMEOUT = Duration.ofSeconds(30);
  private static final Polling RETRIES = Polling.every(Duration.ofMillis(200));

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(Duration.ofSeconds(10))
          .build();
  private final String base;
  private final @Nullable String authorization;
  private final String fix;

  /** {@code fix} is the advice for when the server cannot be reached. */
  public JsonClient(URI url, @Nullable String token, String fix) {
    if (url.getHost() == null || !String.valueOf(url.getScheme()).matches("https?")) {
      throw new ActionableException("The address is not of the form http://host:port.", fix);
    }
    String login = url.getUserInfo();
    this.base = url.toString().replace(url.getRawUserInfo() + "@", "").replaceFirst("/$", "");
    this.authorization =
        token != null
            ? "Bearer " + token
            : login != null
                ? "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8))
                : null;
    this.fix = fix;
  }

  /**
   * A Connect cluster answers 409 or 500 while it rebalances. Every request here is safe to repeat.
   */
  public static boolean isTransient(int status) {
    return status == 409 || status == 500;
  }

  /** The same client, with another rule for which status codes to retry, and for how long. */
  public JsonApi retrying(Duration timeout, IntPredicate retried) {
    return (method, path, body) -> send(request(method, path, body), timeout, retried);
  }

  @Override
  public JsonNode call(String method, String path, @Nullable JsonNode body) {
    return send(request(method, path, body), RETRY_TIMEOUT, JsonClient::isTransient);
  }

  private HttpRequest request(String method, String path, @Nullable JsonNode body) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(base + path))
            .timeout(REQUEST_TIMEOUT)
            .header("Content-Type", "application/json")
            .method(
                method,
                body == null
                    ? HttpRequest.BodyPublishers.noBody()
                    : HttpRequest.BodyPublishers.ofString(body.toString()));
    if (authorization != null) {
      request.header("Authorization", authorization);
    }
    return request.build();
  }

  private JsonNode send(HttpRequest request, Duration timeout, IntPredicate retried) {
    AtomicReference<HttpResponse<String>> last = new AtomicReference<>();
    try {
      RETRIES
          .atMost(timeout)
          .until(
              () -> {
                HttpResponse<String> response = sendOnce(request);
                last.set(response);
                return !retried.test(response.statusCode());
              });
      return parse(requireNonNull(last.get()));
    } catch (UncheckedIOException e) {
      throw new ActionableException("No JSON API answers at " + base + ".", fix, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ActionableException("The request was interrupted.", "Try again.", e);
    }
  }

  private HttpResponse<String> sendOnce(HttpRequest request) throws InterruptedException {
    try {
      return http.send(request, HttpResponse.BodyHandlers.ofString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static JsonNode parse(HttpResponse<String> response) {
    JsonNode reply =
        response.body().isBlank()
            ? MissingNode.getInstance()
            : Json.read(response.body(), JsonNode.class);
    if (response.statusCode() >= 300) {
      ActionableException refusal = JsonApi.refusal(response.statusCode(), reply);
      throw response.statusCode() == 503 ? new NotReadyException(refusal) : refusal;
    }
    return reply;
  }
}
