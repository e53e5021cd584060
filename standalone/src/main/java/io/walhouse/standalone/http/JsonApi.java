package io.walhouse.standalone.http;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * JSON calls, over HTTP or straight to a {@link HttpRouter}. A refusal is thrown as an {@link
 * ActionableException}.
 */
public interface JsonApi {
  JsonNode call(String method, String path, @Nullable JsonNode body);

  /** Reads Walhouse's error replies and Kafka Connect's. */
  static ActionableException refusal(int status, JsonNode reply) {
    String what =
        reply
            .path("error")
            .asText(
                reply.path("message").asText("The server answered with status " + status + "."));
    List<String> available = new ArrayList<>();
    reply.path("available_tables").forEach(table -> available.add(table.asText()));
    return new ActionableException(
        what,
        available.isEmpty() ? "" : "Replicated tables: " + String.join(", ", available) + ".");
  }
}
