package io.walhouse.diagnostics;

import io.walhouse.contract.TableHold;
import io.walhouse.sink.SinkProgress;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.source.StoredOffset;
import io.walhouse.source.api.TableReport;
import io.walhouse.transforms.Mapper;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One source and its sink, as a command sees them from outside. The host implements it. */
public interface DeployedPipeline {

  /** Throws unless the source is Walhouse's Postgres source. */
  Map<String, String> sourceSettings();

  /** The source's mapper, or else the sink's. Throws if it is not valid. */
  @Nullable Mapper mapper();

  /** The sink's server. The caller does not close it. */
  ClickHouseClient clickHouse();

  /** Reads the source's durable position anew. */
  StoredOffset offset();

  /** The tables that the source or the sink holds now. */
  List<TableHold> holds();

  /** What the sink has done with this source's tables. */
  SinkProgress sinkProgress();

  /** False if the sink's topics or its mapper are known to leave the table out. */
  boolean sinkTakes(TableReport table);

  /** Whether a transform replaces envelopes by their rows, so that the sink follows no links. */
  boolean flattens();

  /** True in a Connect cluster, and false for the standalone. */
  boolean usesKafka();
}
