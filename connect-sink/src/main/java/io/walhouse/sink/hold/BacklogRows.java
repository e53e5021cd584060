package io.walhouse.sink.hold;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Change;
import io.walhouse.contract.Json;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.envelope.ChangeJson;
import io.walhouse.sink.client.ClickHouseSql;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * The rows of one insert into a {@link BacklogTable}. A shape's JSON is written only with its first
 * row. Not thread-safe.
 */
public final class BacklogRows {
  static final List<String> COLUMNS =
      List.of("number", "version", "op", "source", "replaces", "shape_id", "shape", "change");

  /** JSON has no raw tab or line break, so nothing needs escaping. */
  static final String FORMAT = "TabSeparatedRaw";

  private final ByteArrayOutputStream lines = new ByteArrayOutputStream();
  private final IdentityHashMap<Shape, KnownShape> shapes = new IdentityHashMap<>();

  private record KnownShape(String id, String source, ChangeJson json) {}

  public void add(BacklogEntry entry) {
    Change change = entry.change();
    KnownShape known = shapes.get(change.shape());
    String shapeJson = "";
    if (known == null) {
      shapeJson = Json.write(change.shape());
      known =
          new KnownShape(
              ClickHouseSql.digest(shapeJson),
              sourceOf(change.shape()),
              new ChangeJson(change.shape()));
      shapes.put(change.shape(), known);
    }
    String op =
        change.op() == Op.BEGIN && !change.beginsCopy()
            ? "BEGIN_WITHOUT_BACKFILL"
            : change.op().name();
    lines.writeBytes(
        String.join(
                "\t",
                Long.toString(entry.number()),
                entry.version().toString(),
                op,
                known.source(),
                RowDigest.replacedBy(change),
                known.id(),
                shapeJson,
                "")
            .getBytes(UTF_8));
    known.json().write(change, lines);
    lines.write('\n');
  }

  /** Names a source table in the backlog. One that is renamed counts as another. */
  static String sourceOf(Shape shape) {
    TableOrigin origin = shape.origin();
    return ClickHouseSql.digest(origin.server(), origin.database(), origin.table());
  }

  public int bytes() {
    return lines.size();
  }

  void writeTo(OutputStream out) throws IOException {
    lines.writeTo(out);
  }
}
