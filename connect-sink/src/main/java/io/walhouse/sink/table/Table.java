package io.walhouse.sink.table;

import io.walhouse.sink.types.Call;
import io.walhouse.sink.types.ColumnType;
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
public record Table(
    Target name,
    String id,
    String stamp,
    Call engine,
    List<Slot> columns,
    @Nullable Design design,
    @Nullable Shards shards,
    Set<Trait> traits) {

  /**
   * A column.
   *
   * @param writable false for MATERIALIZED and ALIAS
   * @param fallback the expression that the server fills it with, or empty
   */
  public record Slot(
      String name,
      ColumnType type,
      boolean writable,
      String fallback,
      boolean sorts,
      boolean partitions) {
    boolean inKey() {
      return sorts || partitions;
    }
  }

  /** What is behind a Distributed table. The sharding key is empty when there is one shard. */
  public record Shards(String cluster, Target local, String key) {}

  /** Facts about a table that change how it must be treated. */
  public enum Trait {
    /** Any of the addresses reaches the same rows. */
    REPLICATED,
    /** A materialized view reads it, so its columns cannot be renamed or dropped. */
    WATCHED,
    /** An insert that is sent twice reaches it, and the views on it, once. */
    DEDUPLICATES,
    /** Nobody has said whether inserts are synced to disk. */
    UNSYNCED,
    /** It has a TTL. */
    EXPIRES,
    /** It has the setting that {@link Merges} uses, with anyone's value. */
    MERGES_TUNED,
    /** That setting has the value which {@link Merges} gave it. */
    MERGES_DEFERRED
  }

  public boolean isOurs() {
    return design != null;
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
  }

  public boolean has(String column) {
    return column(column) != null;
  }

  @Nullable Slot column(@Nullable String column) {
    return columns.stream().filter(slot -> slot.name.equals(column)).findFirst().orElse(null);
  }

  Table withColumns(List<Slot> others) {
    return new Table(name, id, stamp, engine, others, design, shards, traits);
  }
}
