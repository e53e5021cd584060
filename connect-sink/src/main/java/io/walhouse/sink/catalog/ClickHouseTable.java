package io.walhouse.sink.catalog;

import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.TypeExpression;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A ClickHouse table as the server describes it.
 *
 * @param id changes when the table is dropped and created again
 * @param stamp changes with the id and with every ALTER
 * @param engine of the table that stores the rows, without the parts that replication adds
 * @param design null for a table that the user created
 * @param shards null unless the table is Distributed
 */
public record ClickHouseTable(
    ClickHouseTableName name,
    String id,
    String stamp,
    TypeExpression engine,
    List<Column> columns,
    @Nullable TableDesign design,
    @Nullable Shards shards,
    Set<Trait> traits) {

  /**
   * A column.
   *
   * @param writable false for MATERIALIZED and ALIAS
   * @param fallback the expression that the server fills it with, or empty
   */
  public record Column(
      String name,
      ColumnType type,
      boolean writable,
      String fallback,
      boolean sorts,
      boolean partitions) {
    public boolean inKey() {
      return sorts || partitions;
    }
  }

  /** What is behind a Distributed table. The sharding key is empty when there is one shard. */
  public record Shards(String cluster, ClickHouseTableName local, String key) {}

  /** Facts about a table that change how it must be treated. */
  public enum Trait {
    /** Any of the addresses reaches the same rows. */
    REPLICATED,
    /** Each insert also writes to Keeper, and every replica fetches its part. */
    IN_KEEPER,
    /** A materialized view reads it, so its columns cannot be renamed or dropped. */
    WATCHED,
    /** An insert that is sent twice reaches it, and the views on it, once. */
    DEDUPLICATES,
    /** The table does not set {@code fsync_after_insert}. */
    UNSYNCED,
    /** It has a TTL. */
    EXPIRES,
    /** It has the setting that {@link MergeTuning} uses, with anyone's value. */
    MERGES_TUNED,
    /** That setting has the value which {@link MergeTuning} gave it. */
    MERGES_DEFERRED
  }

  public boolean isOurs() {
    return design != null;
  }

  /** Whether it keeps every row that is inserted, as far as the table itself tells. */
  public boolean isLog() {
    return design != null
        ? design.mode() == TableMode.LOG
        : !engine.name().equals("ReplacingMergeTree");
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
  }

  public boolean has(String column) {
    return column(column) != null;
  }

  public @Nullable Column column(@Nullable String column) {
    return columns.stream()
        .filter(tableColumn -> tableColumn.name.equals(column))
        .findFirst()
        .orElse(null);
  }

  public ClickHouseTable withColumns(List<Column> others) {
    return new ClickHouseTable(name, id, stamp, engine, others, design, shards, traits);
  }
}
