package io.walhouse.bench;

import java.util.Locale;

/** Who is measured. */
enum Contender {
  WALHOUSE("Walhouse"),
  MATERIALIZED("MaterializedPostgreSQL"),
  DEBEZIUM("Debezium, events discarded"),
  KAFKA("Walhouse through Kafka"),
  KAFKA_ENGINE("Debezium, Kafka engine"),
  INSERT_SELECT("INSERT SELECT postgresql()");

  private final String title;

  Contender(String title) {
    this.title = title;
  }

  /** The peer that does the whole job, and so the one that ratios refer to. */
  static Contender reference(Load load) {
    return load.isBacklog() ? MATERIALIZED : INSERT_SELECT;
  }

  /** A pipeline through Kafka is compared with its like. */
  Contender peer(Load load) {
    return this == KAFKA || this == KAFKA_ENGINE ? KAFKA_ENGINE : reference(load);
  }

  String title() {
    return title;
  }

  boolean takes(Load load) {
    return switch (this) {
      case WALHOUSE -> true;
      case MATERIALIZED, DEBEZIUM, KAFKA, KAFKA_ENGINE -> load.isBacklog();
      case INSERT_SELECT -> !load.isBacklog();
    };
  }

  Pipeline pipeline(Arena arena) {
    return switch (this) {
      case WALHOUSE -> new WalhousePipeline(arena);
      case MATERIALIZED -> new MaterializedPipeline(arena);
      case DEBEZIUM -> new DebeziumPipeline(arena);
      case KAFKA -> new KafkaPipeline(arena);
      case KAFKA_ENGINE -> new KafkaEnginePipeline(arena);
      case INSERT_SELECT -> new InsertSelectPipeline(arena);
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
