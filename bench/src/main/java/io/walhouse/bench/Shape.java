package io.walhouse.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Unchecked;
import java.io.InputStream;

/**
 * A table to measure with. The resource {@code <table>.sql} creates it with a bigint key {@code id}
 * that the loads count up from 1, a function {@code add_<table>(first, last)}, and the procedures
 * that {@link Load} calls.
 */
record Shape(String table) {
  /** The key of a backlog's last change. Being above all others, it is cheap to look for. */
  static final long SENTINEL = 1_000_000_000;

  boolean exists() {
    return Shape.class.getResource(table + ".sql") != null;
  }

  void create(PostgresDatabase source) {
    source.execute(
        Unchecked.get(
            () -> {
              try (InputStream script = Shape.class.getResourceAsStream(table + ".sql")) {
                return new String(script.readAllBytes(), UTF_8);
              }
            }));
  }

  void addSentinel(PostgresDatabase source) {
    source.execute("SELECT add_%s(%d, %d)".formatted(table, SENTINEL, SENTINEL));
  }
}
