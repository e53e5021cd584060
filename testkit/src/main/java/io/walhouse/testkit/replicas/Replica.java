package io.walhouse.testkit.replicas;

import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Unchecked;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;

/** One engine, and the writes of the other that it has yet to apply. */
final class Replica {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  enum State {
    ACTIVE,
    INACTIVE,
    /** Keeper no longer lists it, as after SYSTEM DROP REPLICA. */
    DROPPED
  }

  /** A write of the other replica. Only {@code rows} must be fetched from there. */
  static final class Entry {
    final Table table;
    final Request request;
    final boolean rows;
    final long createdNanos = System.nanoTime();

    Entry(Table table, Request request, boolean rows) {
      this.table = table;
      this.request = request.detached();
      this.rows = rows;
    }
  }

  final ClickHouseServer engine;
  final UUID id = UUID.randomUUID();
  final Queue<Entry> log = new ConcurrentLinkedQueue<>();
  volatile State state = State.ACTIVE;

  Replica(ClickHouseServer engine) {
    this.engine = engine;
  }

  boolean isActive() {
    return state == State.ACTIVE;
  }

  List<Entry> pending(Predicate<Entry> which) {
    return log.stream().filter(which).toList();
  }

  Response send(Request request) {
    HttpResponse<byte[]> answer =
        Unchecked.get(
            () ->
                HTTP.send(
                    request.to(engine.host(), engine.port()),
                    HttpResponse.BodyHandlers.ofByteArray()));
    return new Response(answer.statusCode(), answer.headers().map(), answer.body());
  }
}
