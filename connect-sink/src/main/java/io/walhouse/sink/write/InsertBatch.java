package io.walhouse.sink.write;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.InsertRequest;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.encode.NativeBlock;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.history.HistoryInsert;
import io.walhouse.sink.history.StagingTable;
import io.walhouse.sink.layout.TableLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A block on its way to ClickHouse, with the offsets that wait for it. */
final class InsertBatch implements TableOperation {
  private final ShapeWriter shapeWriter;
  private final NativeBlock block;
  private final Map<PartitionCursor, OffsetTracker.Hold> holds = new HashMap<>(2);
  private final WriteCounters.Counts changes = new WriteCounters.Counts();
  private final String id = UUID.randomUUID().toString();
  private @Nullable PartitionCursor lastCursor;
  private final boolean tracksVersions;
  private @Nullable RowVersion first;
  private RowVersion last = RowVersion.ZERO;
  private RowVersion lastAdded = RowVersion.ZERO;
  private long lastOffset;
  private int size;
  private long lastCommitMicros;
  private boolean inserted;
  private boolean inDoubt;
  private @Nullable Queue<String> deletes;

  InsertBatch(ShapeWriter shapeWriter, RowFormat format) {
    this.shapeWriter = shapeWriter;
    block = new NativeBlock(format);
    TableLayout layout = format.layout();
    tracksVersions =
        layout.keepsHistory()
            && layout.shape().revision() != null
            && format.use() != RowFormat.Use.STAGE;
  }

  /**
   * Whether this change starts a replay. It then needs a new block, since duplicates within a block
   * are not found.
   */
  boolean beginsReplay(Change change, RowVersion version, PartitionCursor cursor) {
    return first != null
        && change.op() != Op.READ
        && (version.isBefore(last) || (version.equals(last) && cursor.offset() != lastOffset));
  }

  /** Returns how many bytes it grew by. */
  long add(Change change, RowVersion version, PartitionCursor cursor) {
    long before = bytes();
    block.add(change, version);
    if (cursor != lastCursor) {
      holds.computeIfAbsent(cursor, PartitionCursor::hold);
      lastCursor = cursor;
    }
    if (tracksVersions && change.op() != Op.READ) {
      first = first == null ? version : first;
      last = version;
      lastOffset = cursor.offset();
    }
    changes.add(change.loggedOp(), 1);
    size++;
    lastAdded = version;
    lastCommitMicros = change.commit().micros();
    return bytes() - before;
  }

  TableLayout layout() {
    return block.format().layout();
  }

  @Override
  public Shape shape() {
    return layout().shape();
  }

  @Override
  public RowVersion lastVersion() {
    return lastAdded;
  }

  /** The number of changes. */
  int size() {
    return size;
  }

  /** How long ago the source committed the last change, or 0 if it does not say. */
  long ageMillis() {
    return lastCommitMicros == 0 ? 0 : System.currentTimeMillis() - lastCommitMicros / 1000;
  }

  @Override
  public long bytes() {
    return size == 0 ? 0 : block.bytes() + block.overhead();
  }

  @Override
  public void run() {
    if (!inserted && block.rows() > 0) {
      shapeWriter.writer().destination().expect(block.bytes());
      insertOrRecreate();
      if (!inDoubt) {
        block.recycle();
      }
    }
    inserted = true;
    if (!block.erasures().isEmpty()) {
      erase();
    }
    shapeWriter.writer().counters().add(changes, block.bytes(), lastCommitMicros);
  }

  /** A retry goes on with the statement that failed, since each one rewrites parts. */
  private void erase() {
    ClickHouseClient server = shapeWriter.server();
    if (deletes == null) {
      deletes = new ArrayDeque<>(layout().erasure(block.erasures(), new DdlStatements(server)));
    }
    for (; !deletes.isEmpty(); deletes.remove()) {
      server.execute(deletes.element());
    }
  }

  private void insertOrRecreate() {
    try {
      insert();
    } catch (RequestRefusedException e) {
      if (e.reason() != RequestRefusedException.Reason.MISSING_TABLE
          || !shapeWriter.prepareAgain(block.format())) {
        throw e;
      }
      insert();
    }
  }

  private void insert() {
    ClickHouseClient server = shapeWriter.server();
    TableLayout layout = layout();
    ClickHouseTable table = layout.table();
    try {
      if (block.format().use() == RowFormat.Use.STAGE) {
        server.insert(insertInto(StagingTable.fit(server, layout)));
      } else if (first != null
          && (shapeWriter.writer().destination().versionBounds().mayHave(layout, first, last)
              || !block.lacking().isEmpty())) {
        if (inDoubt) {
          server.awaitInserts(table.name().quoted());
        }
        new HistoryInsert(server, layout)
            .run(block.columns(), block.lacking(), first, last, block.rows(), block::writeTo);
      } else {
        insertOnce(server, table);
      }
    } catch (ServerUnavailableException e) {
      inDoubt |= !e.wasAnswered();
      throw e;
    }
  }

  private void insertOnce(ClickHouseClient server, ClickHouseTable table) {
    InsertRequest insert = insertInto(table.name());
    // Rows that replace themselves may be sent twice, unless a materialized view counts them.
    boolean repeatable =
        table.has(ClickHouseTable.Trait.DEDUPLICATES)
            || (layout().metadata().mode() != TableMode.LOG
                && !table.has(ClickHouseTable.Trait.WATCHED));
    if (repeatable || !inDoubt || !server.hasLanded(insert)) {
      server.insert(insert, repeatable && table.has(ClickHouseTable.Trait.REPLICATED));
    }
  }

  private InsertRequest insertInto(ClickHouseTableName table) {
    Map<String, String> settings = new HashMap<>();
    if (layout().table().isOurs()) {
      // Merging a block with itself doubles the server's work, and FINAL does not need it.
      settings.put("optimize_on_insert", "0");
    }
    List<String> columns = new ArrayList<>(block.columns().keySet());
    if (block.format().use() == RowFormat.Use.HISTORY) {
      columns.removeIf(column -> !layout().table().has(column));
      settings.put("input_format_skip_unknown_fields", "1");
    }
    return new InsertRequest(id, table.quoted(), columns, "Native", settings, block::writeTo);
  }

  @Override
  public Collection<OffsetTracker.Hold> holds() {
    return holds.values();
  }
}
