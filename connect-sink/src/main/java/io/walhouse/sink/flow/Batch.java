package io.walhouse.sink.flow;

import io.walhouse.contract.Change;
import io.walhouse.contract.Version;
import io.walhouse.sink.client.Insert;
import io.walhouse.sink.client.Refusal;
import io.walhouse.sink.client.Unavailable;
import io.walhouse.sink.encode.Block;
import io.walhouse.sink.encode.RowFormat;
import io.walhouse.sink.table.Ddl;
import io.walhouse.sink.table.Layout;
import io.walhouse.sink.table.Table;
import java.util.Collection;
import java.util.HashMap;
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
  private int size;
  private long lastCommitMicros;
  private boolean inserted;
  private boolean inDoubt;

  Batch(Feed feed, RowFormat format) {
    this.feed = feed;
    block = new Block(format);
  }

  /** Returns how many bytes it grew by. */
  long add(Change change, Version version, Cursor cursor) {
    long before = bytes();
    block.add(change, version);
    if (cursor != lastCursor) {
      holds.computeIfAbsent(cursor, Cursor::hold);
      lastCursor = cursor;
    }
    changes.add(change.op(), 1);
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
      if (e.reason() != Refusal.Reason.MISSING_TABLE
          || !feed.prepareAgain().hasSameColumns(block.format())) {
        throw e;
      }
      insert();
    }
  }

  private void insert() {
    Table table = layout().table();
    // Merging a block with itself doubles the server's work, and FINAL does not need it.
    Map<String, String> settings = table.isOurs() ? Map.of("optimize_on_insert", "0") : Map.of();
    Insert insert =
        new Insert(id, table.name().quoted(), block.columns(), "Native", settings, block::writeTo);
    // A user's table may not deduplicate, and neither may a view's target behind ours.
    boolean deduplicates =
        table.has(Table.Trait.REPLICATED) || (table.isOurs() && !table.has(Table.Trait.WATCHED));
    if (inDoubt && !deduplicates && feed.server().hasLanded(insert)) {
      return;
    }
    try {
      feed.server().insert(insert, table.has(Table.Trait.REPLICATED));
    } catch (Unavailable e) {
      inDoubt |= !e.wasAnswered();
      throw e;
    }
  }

  @Override
  public Collection<Watermarks.Hold> holds() {
    return holds.values();
  }
}
