package io.walhouse.source.capture;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Change;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.source.SourceFixtures;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublicationVersion;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceRecord;

/** The capture package, wired as in a pipeline, with catalog readings that the test makes up. */
public final class CaptureDriver {
  public final FakeWal wal = new FakeWal();
  public final StreamState stream;
  public final RecordBuffer buffer;
  final RequiredBackfills backfills;
  final CapturedTables tables;
  IncompleteRow.Resolver resolver =
      (rows, unreadable) -> {
        throw new AssertionError("No value should be missing");
      };
  long publication = 1;

  public CaptureDriver(boolean backfillNewTables) {
    this(backfillNewTables, 1);
  }

  /** {@code batches} is how many the buffer gathers for one read of missing values. */
  CaptureDriver(boolean backfillNewTables, int batches) {
    var start = new SourceOffset(wal.currentLsn(), ReplicationState.fresh("system", 1, "boot"));
    stream = new StreamState(start);
    buffer =
        new RecordBuffer(
            (rows, unreadable) -> resolver.run(rows, unreadable),
            batches,
            wal,
            stream,
            start,
            Map.of(),
            8,
            false);
    backfills = new RequiredBackfills(SourceFixtures.RULES, stream, false, parts -> false);
    var emitter = new SchemaEventEmitter(SourceFixtures.RULES, stream, buffer, wal);
    tables =
        new CapturedTables(
            SourceFixtures.RULES,
            stream,
            wal,
            emitter,
            backfills,
            new TableHolds(stream, SourceFixtures.RULES),
            backfillNewTables);
  }

  /** A driver whose first reading showed this table, and whose events so far are discarded. */
  public static CaptureDriver following(PublishedTable table) {
    var driver = new CaptureDriver(false);
    driver.read(table);
    driver.release();
    return driver;
  }

  /** A reading of the catalog that shows exactly these tables. */
  void read(PublishedTable... published) {
    wal.write();
    tables.update(
        Optional.of(
            new CatalogWatcher.Reading(
                List.of(published),
                Map.of(),
                Stream.of(published).map(PublishedTable::name).collect(toSet()),
                Stream.of(published).flatMap(table -> table.members().stream()).collect(toSet()),
                false,
                new PublicationVersion(publication, 1),
                Map.of(),
                CatalogWatcher.Problems.NONE,
                Map.of())));
  }

  /** The stream reaches the end of the WAL, and the catalog has not changed. */
  void catchUp() {
    stream.reach(wal.currentLsn());
    tables.update(Optional.empty());
  }

  public CapturedTable captured(long oid) {
    return tables.get(oid);
  }

  public Optional<BackfillJob> activeJob(long oid) {
    return stream.state().jobs().active(oid);
  }

  List<SourceRecord> releaseRecords() {
    try {
      return buffer.release(table -> {});
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  public List<Change> release() {
    return releaseRecords().stream().map(record -> Envelope.unwrap(record.value())).toList();
  }
}
