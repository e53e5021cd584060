package io.walhouse.sink.encode;

import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Json;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.contract.config.MapperAdvice;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.DateRange;
import io.walhouse.sink.types.TypeMapping;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Encodes the source's values of a row, and explains those that do not fit. */
final class FieldEncoder {
  private static final int MAX_KEY_TEXT = 200;
  private static final DataType TEXT = DataType.of(ValueKind.TEXT);

  private final TableLayout layout;
  private final List<TableLayout.Field> fields;
  private final DateRange dates;
  private final int[] indexes;
  private final ColumnEncoder[] encoders;

  FieldEncoder(TableLayout layout, List<TableLayout.Field> fields, BlockFormat format) {
    this(layout, fields, format, TableLayout.Field::column);
  }

  /** {@code names} gives each field its column in the block. */
  FieldEncoder(
      TableLayout layout,
      List<TableLayout.Field> fields,
      BlockFormat format,
      Function<TableLayout.Field, String> names) {
    this.layout = layout;
    this.fields = fields;
    dates = format.dates();
    indexes = fields.stream().mapToInt(TableLayout.Field::index).toArray();
    encoders =
        fields.stream()
            .map(field -> add(field, names.apply(field), format))
            .toArray(ColumnEncoder[]::new);
  }

  private ColumnEncoder add(TableLayout.Field field, String name, BlockFormat format) {
    DataType type = source(field).type();
    try {
      if (field.exactText()) {
        NearValues near = nearValues(layout.valueField(field));
        boolean allowed = layout.allowsNearValues(field);
        return new ColumnEncoder.Converted(
            value ->
                allowed && value != null && near.isNear(value)
                    ? PostgresText.of(type, value)
                    : null,
            format.add(name, TEXT, field.type(), false));
      }
      ColumnEncoder exact = format.add(name, type, field.type(), layout.isInKey(field));
      return layout.takesNearValues(field)
          ? new ColumnEncoder.Converted(nearValues(field)::nearest, exact)
          : exact;
    } catch (ValueDoesNotFitException | NumberFormatException e) {
      throw new ActionableException(
          "Column %s of %s cannot be written to %s."
              .formatted(source(field).name(), layout.shape().origin().table(), target(field)),
          fix(field, "String", null));
    }
  }

  private NearValues nearValues(TableLayout.Field field) {
    return new NearValues(source(field).type(), field.type(), dates);
  }

  void write(@Nullable Object[] row, ChunkedBuffer[] runs) {
    int i = 0;
    try {
      for (; i < encoders.length; i++) {
        encoders[i].write(row[indexes[i]], runs);
      }
    } catch (ValueDoesNotFitException doesNotFit) {
      throw explain(fields.get(i), row, doesNotFit);
    }
  }

  /**
   * Writes a row whose {@link Verbatim#UNTOUCHED} values ClickHouse will fill in. With null, only
   * blanks.
   */
  void writePartial(@Nullable Object @Nullable [] row, ChunkedBuffer[] runs) {
    for (int i = 0; i < encoders.length; i++) {
      try {
        if (row == null || Verbatim.UNTOUCHED.equals(row[indexes[i]])) {
          encoders[i].blank(runs);
        } else {
          encoders[i].write(row[indexes[i]], runs);
        }
      } catch (ValueDoesNotFitException doesNotFit) {
        throw explain(fields.get(i), requireNonNull(row), doesNotFit);
      }
    }
  }

  /**
   * Writes a deleted row: the columns that find it in the table, and with {@code all} its other
   * known values. An old row from before a schema change may lack even those columns. The backfill
   * that follows the change then removes it.
   */
  void writeDeleted(@Nullable Object[] row, boolean all, ChunkedBuffer[] runs) {
    for (int i = 0; i < encoders.length; i++) {
      TableLayout.Field field = fields.get(i);
      Object value = row[indexes[i]];
      try {
        if (value != null && (all || field.places())) {
          encoders[i].write(value, runs);
        } else {
          encoders[i].blank(runs);
        }
      } catch (ValueDoesNotFitException doesNotFit) {
        throw explain(field, row, doesNotFit);
      }
    }
  }

  private BadValueException explain(
      TableLayout.Field field, @Nullable Object[] row, ValueDoesNotFitException doesNotFit) {
    boolean isNull = row[field.index()] == null;
    return new BadValueException(
        "A value in column %s of %s does not fit %s: it %s."
            .formatted(
                source(field).name(),
                layout.shape().origin().table(),
                target(field),
                doesNotFit.getMessage()),
        fix(
            field,
            isNull ? field.type().orNull(true).toString() : "String",
            deeperArray(field, doesNotFit.dimensions())),
        key(row),
        isNull ? field.index() : -1,
        lacksExactText(field, row[field.index()]) ? field.index() : -1);
  }

  private boolean lacksExactText(TableLayout.Field field, @Nullable Object value) {
    try {
      return layout.allowsNearValues(field)
          && !layout.takesNearValues(field)
          && nearValues(field).isNear(value);
    } catch (ValueDoesNotFitException malformed) {
      return false;
    }
  }

  /**
   * The array type with so many dimensions, if the column can get it. ClickHouse cannot nest a
   * stored array, so a backfill must be able to bring all rows again.
   */
  private @Nullable ColumnType deeperArray(TableLayout.Field field, int dimensions) {
    Shape shape = layout.shape();
    ColumnType deeper = field.type().innermost().inArrays(dimensions);
    boolean possible =
        dimensions > field.type().arrayDepth()
            && TypeMapping.dimensions(source(field).type(), deeper) == dimensions
            && layout.allowsNearValues(field)
            && shape.revision() != null
            && !shape.route().scripted()
            && !layout.keepsHistory()
            && !layout.tableSource().isShared();
    return possible ? deeper : null;
  }

  /** {@code deeper} is a type that only the mapper can give, and that it is advised to. */
  private String fix(TableLayout.Field field, String type, @Nullable ColumnType deeper) {
    String alter =
        "ALTER TABLE %s MODIFY COLUMN %s %s"
            .formatted(
                layout.table().name().quoted(),
                quote(field.column()),
                ColumnType.parse(type).orNull(field.type().nullable()));
    // ClickHouse alters no column of a key.
    if (!layout.table().isOurs()) {
      return "Give the column a type that holds it, "
          + (field.places()
              ? "by creating the table anew with that column as " + type + "."
              : "with: " + alter + ";");
    }
    Map<String, String> wanted =
        Map.of(source(field).name(), deeper == null ? type : deeper.toString());
    String types = "\"types\": " + Json.write(wanted).replace("\":\"", "\": \"");
    return "Give the column a type that holds it. "
        + MapperAdvice.addEntry(layout.shape().origin().table(), types)
        + (field.places() ? "" : " Or run in ClickHouse: " + alter + ";");
  }

  private String key(@Nullable Object[] row) {
    Shape shape = layout.shape();
    String key =
        Arrays.stream(shape.keyIndexes())
            .mapToObj(
                index -> {
                  Column column = shape.columns().get(index);
                  Object value = row[index];
                  return column.name()
                      + "="
                      + (value == null ? "NULL" : PostgresText.of(column.type(), value));
                })
            .collect(joining(", "));
    return key.isEmpty()
        ? "a row without a key"
        : key.substring(0, Math.min(key.length(), MAX_KEY_TEXT));
  }

  private Column source(TableLayout.Field field) {
    return layout.shape().columns().get(field.index());
  }

  private String target(TableLayout.Field field) {
    return layout.table().name() + "." + field.column() + " of type " + field.type();
  }
}
