package io.walhouse.sink.catalog;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Column;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.types.ColumnType;
import java.util.Optional;
import java.util.regex.Pattern;

/** A column's {@link Column#fill} in ClickHouse's SQL. */
public final class ColumnDefaults {
  /** Is part of each default that Walhouse writes, which tells it from a user's. */
  private static final String MARK = "identity(";

  /** A number or a time that ClickHouse's cast may round or misread without an error. */
  private static final Pattern INEXACT = Pattern.compile("\\.\\d{39}|^\\d{5,}-| BC$");

  private ColumnDefaults() {}

  public static String value(Column column, ColumnType type) {
    String text = requireNonNull(column.fill());
    ValueKind kind = type.is("String") ? ValueKind.TEXT : column.type().kind();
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
  public static Optional<String> fallback(ClickHouseClient server, Column column, ColumnType type) {
    if (column.fill() == null
        || column.override() != null
        || (!type.is("String") && INEXACT.matcher(column.fill()).find())) {
      return Optional.empty();
    }
    try {
      server.execute("SELECT " + value(column, type));
      return Optional.of(MARK + value(column, type) + ")");
    } catch (RequestRefusedException e) {
      return Optional.empty();
    }
  }

  static boolean isOurs(String fallback) {
    return fallback.startsWith(MARK);
  }
}
