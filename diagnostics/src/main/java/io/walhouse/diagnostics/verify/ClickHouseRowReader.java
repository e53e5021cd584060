package io.walhouse.diagnostics.verify;

import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ValueKind;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.TypeExpression;
import io.walhouse.source.reader.ByteStrings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the live rows of one source in a ClickHouse table, as that server renders them. */
final class ClickHouseRowReader {
  private static final int KEYS_IN_A_QUERY = 10_000;
  private static final Pattern INTEGER = Pattern.compile("-?\\d{1,19}");
  private static final Pattern UUID_TEXT =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private final ClickHouseClient server;
  private final TableLayout layout;
  private final List<TablePair.ComparedColumn> key;
  private final int width;
  private final String select;

  ClickHouseRowReader(
      ClickHouseClient server,
      TableLayout layout,
      List<TablePair.ComparedColumn> columns,
      List<TablePair.ComparedColumn> key) {
    this.server = server;
    this.layout = layout;
    this.key = key;
    width = columns.size();
    select =
        columns.stream()
            .map(column -> column.format().render(quote(column.name())))
            .collect(joining(", ", "SELECT ", " FROM (" + layout.liveRows() + ") WHERE "));
  }

  /** Whether a range of this column is cheap to read. */
  boolean isSortedBy(TablePair.ComparedColumn column) {
    ClickHouseTableName name = layout.table().name();
    return layout.metadata().mode() == TableMode.CURRENT
        && server
            .query(
                "SELECT sorting_key FROM system.tables WHERE database = {db:String} AND name = {name:String}",
                Map.of("db", name.database(), "name", name.table()))
            .stream()
            .map(
                row ->
                    // The server keeps the parentheses that were written around a single column.
                    TypeExpression.parse(
                            "key(" + row.get(0).replaceFirst("^\\(([^()]*)\\)$", "$1") + ")")
                        .arguments()
                        .stream()
                        .map(ClickHouseSql::unquote)
                        .dropWhile(
                            part -> layout.metadata().source() != null && part.equals("_source"))
                        .findFirst())
            .anyMatch(Optional.of(column.field().column())::equals);
  }

  void read(String condition, Consumer<String[]> rows) {
    server.stream(
        select + condition,
        answer -> {
          RowBinaryReader input = new RowBinaryReader(answer);
          while (input.hasMore()) {
            String[] row = new String[width];
            for (int column = 0; column < width; column++) {
              row[column] = input.string();
            }
            rows.accept(row);
          }
        });
  }

  /** Conditions that together find exactly these keys, under the given names for the columns. */
  List<String> havingKeys(
      Collection<String> keys, Function<TablePair.ComparedColumn, String> names) {
    String rendered =
        key.stream()
            .map(column -> column.format().render(quote(names.apply(column))))
            .collect(joining(" || " + ComparisonFormat.literal(ByteStrings.NULL) + " || "));
    List<String> all = List.copyOf(keys);
    List<String> conditions = new ArrayList<>();
    for (int from = 0; from < all.size(); from += KEYS_IN_A_QUERY) {
      List<String> some = all.subList(from, Math.min(all.size(), from + KEYS_IN_A_QUERY));
      conditions.add(
          indexed(some, names)
              + "("
              + rendered
              + ")"
              + in(some.stream().map(ComparisonFormat::literal)));
    }
    return conditions;
  }

  /**
   * A further condition that lets the primary index skip other rows. It does not change the result.
   */
  private String indexed(List<String> keys, Function<TablePair.ComparedColumn, String> names) {
    List<String[]> parts = keys.stream().map(text -> text.split(ByteStrings.NULL, -1)).toList();
    StringBuilder condition = new StringBuilder();
    for (int i = 0;
        i < key.size() && parts.stream().allMatch(part -> part.length == key.size());
        i++) {
      int position = i;
      TablePair.ComparedColumn column = key.get(i);
      List<String> literals = parts.stream().map(part -> literal(column, part[position])).toList();
      if (!literals.contains("")) {
        condition
            .append(quote(names.apply(column)))
            .append(in(literals.stream().distinct()))
            .append(" AND ");
      }
    }
    return condition.toString();
  }

  /** Empty where the text is not a literal of the column's type. */
  private String literal(TablePair.ComparedColumn column, String normalized) {
    ColumnType type = column.field().type();
    if (type.integerBits() > 0 && type.integerBits() <= 64) {
      return INTEGER.matcher(normalized).matches() ? normalized : "";
    }
    boolean isText =
        type.is("String")
            && layout.shape().columns().get(column.field().index()).type().kind()
                != ValueKind.BYTES;
    return isText || (type.is("UUID") && UUID_TEXT.matcher(normalized).matches())
        ? ComparisonFormat.literal(normalized)
        : "";
  }

  private static String in(Stream<String> literals) {
    return literals.collect(joining(", ", " IN (", ")"));
  }
}
