package io.walhouse.bench.pipeline;

import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.bench.workload.WritePattern;
import java.util.Locale;

/** The pipelines that the benchmark can measure, as {@code --contenders} names them. */
public enum PipelineKind {
  WALHOUSE("Walhouse"),
  BACKFILL("Walhouse in service"),
  MATERIALIZED("MaterializedPostgreSQL"),
  DEBEZIUM("Debezium, events discarded"),
  KAFKA("Walhouse through Kafka"),
  KAFKA_ENGINE("Debezium, Kafka engine"),
  INSERT_SELECT("INSERT SELECT postgresql()");

  private final String title;

  PipelineKind(String title) {
    this.title = title;
  }

  /** The other tool that does the same job, which this one's ratios refer to. */
  public PipelineKind peer(WritePattern pattern) {
    if (this == KAFKA || this == KAFKA_ENGINE) {
      return KAFKA_ENGINE;
    }
    return pattern.isBacklog() ? MATERIALIZED : INSERT_SELECT;
  }

  public boolean isOurs() {
    return this == WALHOUSE || this == BACKFILL || this == KAFKA;
  }

  public String title() {
    return title;
  }

  public boolean takes(WritePattern pattern) {
    return switch (this) {
      case WALHOUSE -> true;
      case MATERIALIZED, DEBEZIUM, KAFKA, KAFKA_ENGINE -> pattern.isBacklog();
      case BACKFILL, INSERT_SELECT -> !pattern.isBacklog();
    };
  }

  public MeasuredPipeline pipeline(TrialDatabases databases) {
    return switch (this) {
      case WALHOUSE -> new WalhousePipeline(databases);
      case BACKFILL -> new BackfillPipeline(databases);
      case MATERIALIZED -> new MaterializedPipeline(databases);
      case DEBEZIUM -> new DebeziumPipeline(databases);
      case KAFKA -> new KafkaPipeline(databases);
      case KAFKA_ENGINE -> new KafkaEnginePipeline(databases);
      case INSERT_SELECT -> new InsertSelectPipeline(databases);
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
