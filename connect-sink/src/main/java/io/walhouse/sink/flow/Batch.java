package io.walhouse.sink.flow;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Version;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Insert;
import io.walhouse.sink.client.Refusal;
import io.walhouse.sink.client.Unavailable;
import io.walhouse.sink.encode.Block;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.table.CopyStage;
import io.walhouse.sink.table.Ddl;
import io.walhouse.sink.table.HistoryInsert;
import io.walhouse.sink.table.Layout;
import io.walhouse.sink.table.Mode;
import io.walhouse.sink.table.Table;
import io.walhouse.sink.table.Target;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A block on its way to ClickHouse, with the offsets that wait for it. */
final class Batch implements Job {
  private final Feed feed;
  private final Block block;
  private final Map<Cursor, Watermarks.Hold> holds = new HashMap<>(2);
  private final Tally.Counts changes = new Tally.Counts();
  private final String id = UUID.randomUUID().toString();
  private @Nullable Cursor lastCursor;
  private final boolean tracksVersions;
  private @Nullable Version first;
  private Version last = Version.ZERO;
  private long lastOffset;
  private int size;
  private long lastCommitMicros;
  private boolean inserted;
  private boolean inDoubt;

  Batch(Feed feed, RowFormat format) {
    this.feed = feed;
    block = new Block(format);
    Layout layout = format.layout();
    tracksVersions =
        layout.keepsHistory()
            && layout.shape().revision() != null
            && format.use() != RowFormat.Use.STAGE;
  }

  /**
   * Whether a replay begins with this change. A log could not tell it from its twin in the same
   * block.
   */
  boolean goesBack(Change change, Version version, Cursor cursor) {
    return first != null
        && change.op() != Op.READ
        && (version.isBefore(last) || (version.equals(last) && cursor.offset() != lastOffset));
  }

  /** Returns how many bytes it grew by. */
  long add(Change change, Version version, Cursor cursor) {
    long before = bytes();
    block.add(change, version);
    if (cursor != lastCursor) {
      holds.computeIfAbsent(cursor, Cursor::hold);
      lastCursor = cursor;
    }
    if (tracksVersions && change.op() != Op.READ) {
      first = first == null ? version : first;
      last = version;
      lastOffset = cursor.offset();
    }
    changes.add(change.loggedOp(), 1);
    size++;
    lastCommitMicros = change.commit().micros();
    return bytes() - before;
  }

  Layout layout() {
    return block.format().layout();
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
      feed.lane().destination().expect(block.bytes());
      insertMending();
      if (!inDoubt) {
        block.recycle();
      }
    }
    inserted = true;
    if (!block.erasures().isEmpty()) {
      feed.server().execute(layout().erasure(block.erasures(), new Ddl(feed.server())));
    }
    feed.lane().tally().add(changes, block.bytes(), lastCommitMicros);
  }

  private void insertMending() {
    try {
      insert();
    } catch (Refusal e) {
      if (e.reason() != Refusal.Reason.MISSING_TABLE || !feed.prepareAgain(block.format())) {
        throw e;
      }
      insert();
    }
  }

  private void insert() {
    ClickHouse server = feed.server();
    Layout layout = layout();
    Table table = layout.table();
    try {
      if (block.format().use() == RowFormat.Use.STAGE) {
        server.insert(insertInto(CopyStage.fit(server, layout)));
      } else if (first != null
          && (feed.lane().destination().ceilings().mayHave(layout, first, last)
              || !block.lacking().isEmpty())) {
        if (inDoubt) {
          server.awaitInserts(table.name().quoted());
        }
        new HistoryInsert(server, layout)
            .run(block.columns(), block.lacking(), first, last, block.rows(), block::writeTo);
      } else {
        insertOnce(server, table);
      }
    } catch (Unavailable e) {
      inDoubt |= !e.wasAnswered();
      throw e;
    }
  }

  private void insertOnce(ClickHouse server, Table table) {
    Insert insert = insertInto(table.name());
    // Rows that replace themselves may be sent twice, unless a materialized view counts them.
    boolean repeatable =
        table.has(Table.Trait.DEDUPLICATES)
            || (layout().storage().mode() != Mode.LOG && !table.has(Table.Trait.WATCHED));
    if (repeatable || !inDoubt || !server.hasLanded(insert)) {
      server.insert(insert, repeatable && table.has(Table.Trait.REPLICATED));
    }
  }

  private Insert insertInto(Target table) {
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
    return new Insert(id, table.quoted(), columns, "Native", settings, block::writeTo);
  }

  @Override
  public Collection<Watermarks.Hold> holds() {
    return holds.values();
  }
}
