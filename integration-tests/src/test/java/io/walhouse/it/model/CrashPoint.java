package io.walhouse.it.model;

import io.walhouse.it.support.HostKind;
import java.util.List;
import java.util.stream.Stream;

/** A moment at which a crash is most likely to do harm: the entry of a method of the product. */
enum CrashPoint {
  MID_TRANSACTION("source.replication.RowLoop.row", 50),
  BEFORE_REREAD("source.capture.MissingValueReader.run", 3),
  BETWEEN_CHUNKS("source.backfill.TableBackfill.finish", 3),
  END_OF_COPY("source.backfill.TableBackfill.complete", 1),
  BEFORE_INSERT("sink.client.ServerConnection.insert", 10),
  AFTER_INSERT("sink.write.TableWriter.finish", 10),
  BEFORE_SWEEP("sink.table.StaleRowSweep.run", 1),
  BETWEEN_ALTERS("sink.table.DestinationTable.alter", 2),
  BEFORE_SINK_STATE("sink.state.SourcesTable.save", 2),
  BEFORE_OFFSET("standalone.embedded.OffsetTable.put", 2),
  AFTER_OFFSET("source.PostgresSource.offsetsWereStored", 2);

  final String method;

  /** The crash comes at one of this many next entries. */
  final int entries;

  static List<CrashPoint> under(HostKind host) {
    return Stream.of(values())
        .filter(point -> host == HostKind.STANDALONE || !point.method.startsWith("standalone."))
        .toList();
  }

  CrashPoint(String method, int entries) {
    this.method = method;
    this.entries = entries;
  }
}
