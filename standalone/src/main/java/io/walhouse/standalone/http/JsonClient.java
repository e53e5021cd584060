package io.walhouse.standalone.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** An {@link JsonApi} over HTTP. A user and password in the address become basic authentication. */
public final class JsonClient implements JsonApi {
  private static final Duration PATIENCE = Duration.ofSeconds(100);
  private static final Duration REBALANCE = Duration.ofSeconds(30);
  private static final long RETRY_MILLIS = 200;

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

  @Override
  public JsonNode call(String method, String path, @Nullable JsonNode body) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(base + path))
            .timeout(PATIENCE)
            .header("Content-Type", "application/json")
            .method(
                method,
                body == null
                    ? HttpRequest.BodyPublishers.noBody()
                    : HttpRequest.BodyPublishers.ofString(body.toString()));
    if (authorization != null) {
      request.header("Authorization", authorization);
    }
    try {
      HttpResponse<String> response = send(request.build());
      JsonNode reply =
          response.body().isBlank()
              ? MissingNode.getInstance()
              : Json.read(response.body(), JsonNode.class);
      if (response.statusCode() >= 300) {
        ActionableException refusal = JsonApi.refusal(response.statusCode(), reply);
        throw response.statusCode() == 503 ? new NotReadyException(refusal) : refusal;
      }
      return reply;
    } catch (IOException | UncheckedIOException e) {
      throw new ActionableException("No JSON API answers at " + base + ".", fix, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ActionableException("The request was interrupted.", "Try again.", e);
    }
  }

  /**
   * While it rebalances, a Connect cluster answers 409 or 500. All our requests may be repeated.
   */
  private HttpResponse<String> send(HttpRequest request) throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(REBALANCE);
    while (true) {
      HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
      if ((response.statusCode() != 409 && response.statusCode() != 500)
          || Instant.now().isAfter(deadline)) {
        return response;
      }
      Thread.sleep(RETRY_MILLIS);
    }
  }
}
