package io.walhouse.contract;

import org.jspecify.annotations.Nullable;

/**
 * A column of a {@link Shape}.
 *
 * @param id Postgres' attribute number, which survives a rename and is never reused; 0 for a column
 *     that is known by its name alone; negative for a system column, which only completes the key
 * @param override the ClickHouse type that the mapper asks for
 * @param tie null, unless the mapper knows how the value follows from the key or the change
 * @param fill Postgres' text of the value that all rows older than the column have, if that is
 *     known
 */
public record Column(
    String name,
    DataType type,
    boolean nullable,
    int id,
    @Nullable String override,
    @Nullable Tie tie,
    @Nullable String fill) {

  /** How a mapped column follows from the key. A delete's old row holds such a column too. */
  public enum Tie {
    /** It is a constant, whose text is the column's {@code fill}. */
    CONSTANT,
    /** It is made of the key's columns alone. */
    FOLLOWS_KEY,
    /** It is made of the key's columns alone, and is different for every key. */
    SPELLS_KEY,
    /** It is made of the change's operation, so it differs between changes of equal rows. */
    OPERATION
  }

  public Column(String name, DataType type, boolean nullable, int id, @Nullable String override) {
    this(name, type, nullable, id, override, null, null);
  }

  public static Column of(String name, DataType type, boolean nullable) {
    return new Column(name, type, nullable, 0, null);
  }

  /** Such a column is stored, as it tells rows apart, but views do not show it. */
  public boolean isSystem() {
    return id < 0;
  }

  /** Whether only a column that exists in the destination can say what its values are. */
  public boolean lacksType() {
    return type.kind() == ValueKind.UNTYPED && override == null;
  }

  public Column withOverride(@Nullable String other) {
    return new Column(name, type, nullable, id, other, tie, fill);
  }
}
