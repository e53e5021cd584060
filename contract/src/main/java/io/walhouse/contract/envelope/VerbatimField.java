package io.walhouse.contract.envelope;

import io.walhouse.contract.Change;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Verbatim;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/**
 * The envelope's {@code verbatim} field: texts by path, such as {@code after//price}, or {@code
 * after/2/prices} for the third element of an array. The row holds null in their place.
 */
final class VerbatimField {
  static final Schema SCHEMA =
      SchemaBuilder.map(Schema.STRING_SCHEMA, Schema.STRING_SCHEMA).optional().build();

  private VerbatimField() {}

  static @Nullable Map<String, String> of(Change change) {
    Map<String, String> texts = new HashMap<>();
    collect(change.shape(), "before", change.before(), texts);
    collect(change.shape(), "after", change.after(), texts);
    collect(change.shape(), "logged", change.logged(), texts);
    return texts.isEmpty() ? null : texts;
  }

  static void restore(Change change, @Nullable Map<?, ?> texts) {
    if (texts != null) {
      texts.forEach(
          (path, text) ->
              restore(change, path.toString().split("/", 3), new Verbatim(text.toString())));
    }
  }

  private static void restore(Change change, String[] path, Verbatim value) {
    @Nullable Object[] row =
        switch (path[0]) {
          case "after" -> change.after();
          case "logged" -> change.logged();
          default -> change.before();
        };
    int column = change.shape().indexOf(path[2]);
    if (row == null || column < 0) {
      return; // A transform has removed it.
    }
    if (path[1].isEmpty()) {
      row[column] = value;
    } else if (row[column] instanceof List<?> items) {
      List<@Nullable Object> restored = new ArrayList<>(items);
      restored.set(Integer.parseInt(path[1]), value);
      row[column] = restored;
    }
  }

  private static void collect(
      Shape shape, String image, @Nullable Object @Nullable [] row, Map<String, String> texts) {
    for (int i = 0; row != null && i < row.length; i++) {
      if (row[i] instanceof Verbatim value) {
        texts.put(image + "//" + shape.columns().get(i).name(), value.text());
      } else if (shape.columns().get(i).type().array() && row[i] instanceof List<?> items) {
        for (int n = 0; n < items.size(); n++) {
          if (items.get(n) instanceof Verbatim value) {
            texts.put(image + "/" + n + "/" + shape.columns().get(i).name(), value.text());
          }
        }
      }
    }
  }
}
