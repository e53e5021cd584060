package io.walhouse.it.model;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.Unchecked;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/** Starts, pauses and resumes backfills through the API, which is often down. */
final class Operator {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Set<String> ENDED = Set.of("completed", "failed");

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final String address;
  private final Counts counts;

  Operator(String port, Counts counts) {
    this.address = "http://" + Ports.HOST + ":" + port + "/api/backfill";
    this.counts = counts;
  }

  void act(Random random, List<String> tables) {
    String table = Actors.pick(random, tables);
    int batchSize = 10 + random.nextInt(100);
    boolean pauses = random.nextInt(3) == 0;
    resumeAll();
    post("", "{\"tables\": [\"%s\"], \"batch_size\": %d}".formatted(table, batchSize))
        .ifPresent(
            reply -> {
              counts.add("backfills");
              if (pauses) {
                post("/" + reply.at("/jobs/0/id").asText() + "/pause", "")
                    .filter(paused -> paused.path("message").asText().equals("Job paused"))
                    .ifPresent(paused -> counts.add("pauses"));
              }
            });
  }

  /** Returns whether all backfills are known to have ended. */
  boolean resumeAll() {
    Optional<JsonNode> reply = send(HttpRequest.newBuilder(URI.create(address)));
    List<JsonNode> active =
        reply.stream()
            .flatMap(list -> list.path("jobs").valueStream())
            .filter(job -> !ENDED.contains(job.path("status").asText()))
            .toList();
    active.stream()
        .filter(job -> job.path("status").asText().equals("paused"))
        .forEach(job -> post("/" + job.path("id").asText() + "/resume", ""));
    return reply.isPresent() && active.isEmpty();
  }

  private Optional<JsonNode> post(String path, String body) {
    return send(
        HttpRequest.newBuilder(URI.create(address + path))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body)));
  }

  private Optional<JsonNode> send(HttpRequest.Builder request) {
    return Unchecked.get(
        () -> {
          try {
            HttpResponse<String> response =
                http.send(
                    request.timeout(Duration.ofSeconds(20)).build(),
                    HttpResponse.BodyHandlers.ofString());
            return response.statusCode() < 300
                ? Optional.of(JSON.readTree(response.body()))
                : Optional.empty();
          } catch (IOException down) {
            return Optional.empty();
          }
        });
  }
}
