package io.walhouse.it.model;

import static io.walhouse.it.model.TriggerTable.Action.SCHEMA_CHANGE;
import static io.walhouse.it.model.TriggerTable.Action.WRITES;

import io.walhouse.it.support.HostKind;
import java.util.List;
import java.util.stream.Stream;

/** A moment at which a crash is most likely to do harm: the entry of a method of the product. */
@SuppressWarnings("ImmutableEnumChecker") // A ProductMethod is only a string.
enum CrashPoint {
  MID_TRANSACTION("source.replication.RowLoop.row", 50, WRITES),
  BEFORE_REREAD("source.capture.MissingValueReader.run", 3, WRITES),
  BETWEEN_CHUNKS("source.backfill.TableBackfill.finish", 3, SCHEMA_CHANGE),
  END_OF_COPY("source.backfill.TableBackfill.complete", 1, SCHEMA_CHANGE),
  BEFORE_INSERT("sink.client.ServerConnection.insert", 10, WRITES),
  AFTER_INSERT("sink.write.TableWriter.finish", 10, WRITES),
  BEFORE_SWEEP("sink.table.StaleRowSweep.run", 1, SCHEMA_CHANGE),
  BETWEEN_ALTERS("sink.table.DestinationTable.alter", 2, SCHEMA_CHANGE),
  BEFORE_SINK_STATE("sink.state.SourcesTable.save", 2, SCHEMA_CHANGE),
  BEFORE_OFFSET("standalone.embedded.OffsetTable.put", 2, WRITES),
  AFTER_OFFSET("source.PostgresSource.offsetsWereStored", 2, WRITES);

  final ProductMethod method;

  /** The crash comes at one of this many next entries. */
  final int entries;

  /** What makes the product enter the method. */
  final TriggerTable.Action trigger;

  static List<CrashPoint> under(HostKind host) {
    return Stream.of(values())
        .filter(
            point -> host == HostKind.STANDALONE || !point.method.path().startsWith("standalone."))
        .toList();
  }

  CrashPoint(String method, int entries, TriggerTable.Action trigger) {
    this.method = new ProductMethod(method);
    this.entries = entries;
    this.trigger = trigger;
  }
}
