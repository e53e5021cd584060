package io.walhouse.sink.encode;

import static io.walhouse.sink.client.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Column;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Verbatim;
import io.walhouse.sink.table.Layout;
import io.walhouse.sink.types.ColumnType;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Encodes the source's values of a row, and explains those that do not fit. */
final class Fields {
  private static final int MAX_KEY_TEXT = 200;

  private final Layout layout;
  private final List<Layout.Field> fields;
  private final int[] indexes;
  private final Encoder[] encoders;

  Fields(Layout layout, List<Layout.Field> fields, BlockFormat format) {
    this(layout, fields, format, Layout.Field::column);
  }

  /** {@code names} gives each field its column in the block. */
  Fields(
      Layout layout,
      List<Layout.Field> fields,
      BlockFormat format,
      Function<Layout.Field, String> names) {
    this.layout = layout;
    this.fields = fields;
    indexes = fields.stream().mapToInt(Layout.Field::index).toArray();
    encoders =
        fields.stream()
            .map(field -> add(field, names.apply(field), format))
            .toArray(Encoder[]::new);
  }

  private Encoder add(Layout.Field field, String name, BlockFormat format) {
    try {
      return format.add(
          name,
          source(field).type(),
          field.type(),
          layout.shape().key().contains(source(field).name()));
    } catch (Misfit | NumberFormatException e) {
      throw new Problem(
          "Column %s of %s cannot be written to %s."
              .formatted(source(field).name(), layout.shape().origin().table(), target(field)),
          cure(field, "String"));
    }
  }

  void write(@Nullable Object[] row, Bytes[] runs) {
    int i = 0;
    try {
      for (; i < encoders.length; i++) {
        encoders[i].write(row[indexes[i]], runs);
      }
    } catch (Misfit misfit) {
      throw explain(fields.get(i), row, misfit);
    }
  }

  /**
   * Writes a row whose {@link Verbatim#UNTOUCHED} values ClickHouse will fill in. With null, only
   * blanks.
   */
  void writePartial(@Nullable Object @Nullable [] row, Bytes[] runs) {
    for (int i = 0; i < encoders.length; i++) {
      try {
        if (row == null || Verbatim.UNTOUCHED.equals(row[indexes[i]])) {
          encoders[i].blank(runs);
        } else {
          encoders[i].write(row[indexes[i]], runs);
        }
      } catch (Misfit misfit) {
        throw explain(fields.get(i), requireNonNull(row), misfit);
      }
    }
  }

  /**
   * Writes a deleted row: what places it, and with {@code all} its other known values. An old row
   * from before a change of schema may lack even the former; a copy then removes it.
   */
  void writeDeleted(@Nullable Object[] row, boolean all, Bytes[] runs) {
    for (int i = 0; i < encoders.length; i++) {
      Layout.Field field = fields.get(i);
      Object value = row[indexes[i]];
      try {
        if (value != null && (all || field.places())) {
          encoders[i].write(value, runs);
        } else {
          encoders[i].blank(runs);
        }
      } catch (Misfit misfit) {
        throw explain(field, row, misfit);
      }
    }
  }

  private BadValue explain(Layout.Field field, @Nullable Object[] row, Misfit misfit) {
    boolean isNull = row[field.index()] == null;
    return new BadValue(
        "A value in column %s of %s does not fit %s: it %s."
            .formatted(
                source(field).name(),
                layout.shape().origin().table(),
                target(field),
                misfit.getMessage()),
        cure(field, isNull ? field.type().orNull(true).toString() : "String"),
        key(row),
        isNull ? field.index() : -1);
  }

  private String cure(Layout.Field field, String type) {
    String alter =
        "ALTER TABLE %s MODIFY COLUMN %s %s"
            .formatted(
                layout.table().name().quoted(),
                quote(field.column()),
                ColumnType.parse(type).orNull(field.type().nullable()));
    String override =
        "\"types\": {\"%s\": \"%s\"} in the mapper".formatted(source(field).name(), type);
    // ClickHouse alters no column of a key.
    String how =
        !layout.table().isOurs()
            ? field.places()
                ? "by creating the table anew with that column as " + type
                : "as with " + alter
            : "as with " + override + (field.places() ? "" : " or " + alter);
    return "Give the column a type that holds it, %s, then restart.%s"
        .formatted(
            how,
            type.equals("String")
                ? " The table then needs a copy. That starts by itself, except after a change on the sink's side of a Connect cluster: there, run `walhouse backfill %s --connect URL` before the restart."
                    .formatted(layout.shape().origin().table())
                : "");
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

  private Column source(Layout.Field field) {
    return layout.shape().columns().get(field.index());
  }

  private String target(Layout.Field field) {
    return layout.table().name() + "." + field.column() + " of type " + field.type();
  }
}
