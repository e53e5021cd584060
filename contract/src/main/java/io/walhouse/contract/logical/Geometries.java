package io.walhouse.contract.logical;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ChangeValues;
import io.walhouse.contract.DataType;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.ValueKind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Debezium's geometric types as Postgres and PostGIS write them. */
final class Geometries {
  private static final int HAS_SRID = 0x20000000;
  private static final int HEADER = 5;

  private Geometries() {}

  static @Nullable ConnectValueReader of(String name) {
    return switch (name.replace("io.debezium.data.geometry.", "")) {
      case "Point" -> ConnectValueReader.text(value -> point((Struct) value));
      case "Circle" -> ConnectValueReader.text(value -> circle((Struct) value));
      case "Line" -> ConnectValueReader.text(value -> line((Struct) value));
      case "Geometry", "Geography" -> ConnectValueReader.text(value -> geometry((Struct) value));
      default -> null;
    };
  }

  private static String point(Struct point) {
    return point(point.getFloat64("x"), point.getFloat64("y"));
  }

  private static String point(double x, double y) {
    return "(" + number(x) + "," + number(y) + ")";
  }

  private static String circle(Struct circle) {
    return "<%s,%s>"
        .formatted(point(circle.getStruct("center")), number(circle.getFloat64("radius")));
  }

  private static String line(Struct line) {
    return "{%s,%s,%s}"
        .formatted(
            number(line.getFloat64("a")),
            number(line.getFloat64("b")),
            number(line.getFloat64("c")));
  }

  private static String geometry(Struct geometry) {
    ByteBuffer wkb = ByteBuffer.wrap(ConnectValueReader.bytes(geometry.get("wkb")));
    wkb.order(wkb.get(0) == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    Map<String, String> notes =
        geometry.schema().field("extensions") == null
            ? Map.of()
            : requireNonNullElse(geometry.getMap("extensions"), Map.of());
    // A polygon has a count of rings before its points, and repeats the first point at the end.
    return switch (notes.getOrDefault("type", "")) {
      case "box" -> {
        List<String> corners = points(wkb, HEADER + 4);
        yield corners.get(0) + "," + corners.get(2);
      }
      case "polygon" -> {
        List<String> ring = points(wkb, HEADER + 4);
        yield "(" + String.join(",", ring.subList(0, Math.max(1, ring.size() - 1))) + ")";
      }
      case "lseg", "path" -> {
        String points = String.join(",", points(wkb, HEADER));
        yield Boolean.parseBoolean(notes.get("closed")) ? "(" + points + ")" : "[" + points + "]";
      }
      default -> HexFormat.of().withUpperCase().formatHex(extended(wkb, geometry.getInt32("srid")));
    };
  }

  private static List<String> points(ByteBuffer wkb, int start) {
    List<String> points = new ArrayList<>();
    for (int left = wkb.position(start).getInt(); left > 0; left--) {
      points.add(point(wkb.getDouble(), wkb.getDouble()));
    }
    return points;
  }

  /** PostGIS's form of the bytes, which holds the spatial reference. */
  private static byte[] extended(ByteBuffer wkb, @Nullable Integer srid) {
    int type = wkb.getInt(1);
    if (srid == null || srid == 0 || (type & HAS_SRID) != 0) {
      return ConnectValueReader.bytes(wkb);
    }
    return ByteBuffer.allocate(wkb.capacity() + 4)
        .order(wkb.order())
        .put(wkb.get(0))
        .putInt(type | HAS_SRID)
        .putInt(srid)
        .put(wkb.position(HEADER))
        .array();
  }

  private static String number(Double value) {
    return PostgresText.of(DataType.of(ValueKind.FLOAT64), ChangeValues.of(value));
  }
}
