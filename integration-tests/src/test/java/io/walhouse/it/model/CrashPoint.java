package io.walhouse.it.model;

import io.walhouse.it.support.Host;
import java.util.List;
import java.util.stream.Stream;

/** A moment at which a crash is most likely to do harm: the entry of a method of the product. */
enum CrashPoint {
  MID_TRANSACTION("source.pipeline.RowLoop.row", 50),
  BEFORE_REREAD("source.capture.Lookup.run", 3),
  BETWEEN_CHUNKS("source.backfill.Copy.finish", 3),
  END_OF_COPY("source.backfill.Copy.complete", 1),
  BEFORE_INSERT("sink.client.Connection.insert", 10),
  AFTER_INSERT("sink.flow.Lane.finish", 10),
  BEFORE_SWEEP("sink.table.Sweep.run", 1),
  BETWEEN_ALTERS("sink.table.Destination.alter", 2),
  BEFORE_SINK_STATE("sink.table.States.save", 2),
  BEFORE_OFFSET("standalone.engine.OffsetTable.put", 2),
  AFTER_OFFSET("source.Source.offsetsWereStored", 2);

  final String method;

  /** The crash comes at one of this many next entries. */
  final int entries;

  static List<CrashPoint> under(Host host) {
    return Stream.of(values())
        .filter(point -> host == Host.STANDALONE || !point.method.startsWith("standalone."))
        .toList();
  }

  CrashPoint(String method, int entries) {
    this.method = method;
    this.entries = entries;
  }
}
