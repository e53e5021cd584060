package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.literal;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Column;
import io.walhouse.contract.Kind;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Refusal;
import io.walhouse.sink.types.ColumnType;
import java.util.Optional;

/** A column's {@link Column#fill} in ClickHouse's SQL. */
final class Fills {
  /** Tells our default from a user's. */
  private static final String MARK = "identity(";

  private Fills() {}

  static String value(Column column, ColumnType type) {
    String text = requireNonNull(column.fill());
    Kind kind = type.is("String") ? Kind.TEXT : column.type().kind();
    String value =
        switch (kind) {
          case BOOLEAN -> String.valueOf(text.equals("t"));
          case TIMESTAMPTZ -> literal(text.replaceFirst("\\+00$", ""));
          default -> literal(text);
        };
    return "CAST(" + value + ", " + literal(type.bare().toString()) + ")";
  }

  /**
   * The default that gives older rows their value in a new column. Empty if ClickHouse cannot read
   * it.
   */
  static Optional<String> fallback(ClickHouse server, Column column, ColumnType type) {
    if (column.fill() == null || column.override() != null) {
      return Optional.empty();
    }
    try {
      server.execute("SELECT " + value(column, type));
      return Optional.of(MARK + value(column, type) + ")");
    } catch (Refusal e) {
      return Optional.empty();
    }
  }

  static boolean isOurs(String fallback) {
    return fallback.startsWith(MARK);
  }
}
