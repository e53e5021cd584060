package io.walhouse.contract;

import org.jspecify.annotations.Nullable;

/**
 * A column of a {@link Shape}.
 *
 * @param id Postgres' attribute number, which survives a rename and is never reused; 0 for a column
 *     that is known by its name alone
 * @param override the ClickHouse type that the mapper asks for
 * @param tie null unless the mapper knows that the value never changes for one key
 */
public record Column(
    String name,
    Type type,
    boolean nullable,
    int id,
    @Nullable String override,
    @Nullable Tie tie) {

  /** How a mapped column follows from the key. A delete's old row holds such a column too. */
  public enum Tie {
    /** It is a constant, or is made of the key's columns alone. */
    FOLLOWS_KEY,
    /** Moreover, different keys never share its value. */
    SPELLS_KEY
  }

  public Column(String name, Type type, boolean nullable, int id, @Nullable String override) {
    this(name, type, nullable, id, override, null);
  }

  public static Column of(String name, Type type, boolean nullable) {
    return new Column(name, type, nullable, 0, null);
  }

  /** Whether only a column that exists in the destination can say what its values are. */
  public boolean lacksType() {
    return type.kind() == Kind.UNTYPED && override == null;
  }
}
