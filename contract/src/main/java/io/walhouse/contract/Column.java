package io.walhouse.contract;

import org.jspecify.annotations.Nullable;

/**
 * A column of a {@link Shape}.
 *
 * @param id Postgres' attribute number, which survives a rename and is never reused; 0 for a column
 *     that is known by its name alone
 * @param override the ClickHouse type that the mapper asks for
 */
public record Column(String name, Type type, boolean nullable, int id, @Nullable String override) {

  public static Column of(String name, Type type, boolean nullable) {
    return new Column(name, type, nullable, 0, null);
  }

  /** Whether only a column that exists in the destination can say what its values are. */
  public boolean lacksType() {
    return type.kind() == Kind.UNTYPED && override == null;
  }
}
