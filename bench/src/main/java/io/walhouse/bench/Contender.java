package io.walhouse.bench;

import java.util.Locale;

/** Who is measured. */
enum Contender {
  WALHOUSE("Walhouse"),
  BACKFILL("Walhouse in service"),
  MATERIALIZED("MaterializedPostgreSQL"),
  DEBEZIUM("Debezium, events discarded"),
  KAFKA("Walhouse through Kafka"),
  KAFKA_ENGINE("Debezium, Kafka engine"),
  INSERT_SELECT("INSERT SELECT postgresql()");

  private final String title;

  Contender(String title) {
    this.title = title;
  }

  /** The one that its ratios refer to: the peer that does the same whole job. */
  Contender peer(Load load) {
    if (this == KAFKA || this == KAFKA_ENGINE) {
      return KAFKA_ENGINE;
    }
    return load.isBacklog() ? MATERIALIZED : INSERT_SELECT;
  }

  boolean isOurs() {
    return this == WALHOUSE || this == BACKFILL || this == KAFKA;
  }

  String title() {
    return title;
  }

  boolean takes(Load load) {
    return switch (this) {
      case WALHOUSE -> true;
      case MATERIALIZED, DEBEZIUM, KAFKA, KAFKA_ENGINE -> load.isBacklog();
      case BACKFILL, INSERT_SELECT -> !load.isBacklog();
    };
  }

  Pipeline pipeline(Arena arena) {
    return switch (this) {
      case WALHOUSE -> new WalhousePipeline(arena);
      case BACKFILL -> new BackfillPipeline(arena);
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
