package io.walhouse.sink.encode;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.DateRange;
import io.walhouse.sink.types.TypeMapping;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The columns of a Native block, each with the encoder that its pair of types calls for. */
final class BlockFormat {
  private static final DataType UNTYPED = DataType.of(ValueKind.UNTYPED);

  private record Header(String name, String type, int firstRun, int endRun) {}

  private final EncodingOptions options;
  private final List<Header> headers = new ArrayList<>();
  private int runCount;

  BlockFormat(EncodingOptions options) {
    this.options = options;
  }

  /**
   * Adds a column. Throws a {@link ValueDoesNotFitException} if no value of the source's type could
   * go there.
   */
  ColumnEncoder add(String name, DataType source, ColumnType target, boolean inKey) {
    int firstRun = runCount;
    ColumnEncoder encoder = encoder(source, target, inKey);
    headers.add(new Header(name, sent(target), firstRun, runCount));
    return encoder;
  }

  /** Adds a column whose bytes the caller writes itself, and returns the index of its buffer. */
  int addRaw(String name, ColumnType type) {
    headers.add(new Header(name, type.bare().toString(), runCount, runCount + 1));
    return runCount++;
  }

  private ColumnEncoder encoder(DataType source, ColumnType target, boolean inKey) {
    if (target.isCollection() && !source.array() && !mayBeJson(source)) {
      throw ValueDoesNotFitException.not("a collection");
    }
    int dimensions = TypeMapping.dimensions(source, target);
    if (dimensions > 0) {
      return new ColumnEncoder.DimensionsOf(
          source, dimensions, lists(source.element(), target, dimensions, inKey));
    }
    if (target.is("Array")) {
      return lists(UNTYPED, target, 1, inKey);
    }
    if (target.is("Map")) {
      return new ColumnEncoder.MapOf(
          runCount++,
          encoder(UNTYPED, target.nested(0), inKey),
          encoder(UNTYPED, target.nested(1), inKey));
    }
    ScalarEncoder any =
        scalar(source, target).orElseThrow(() -> ValueDoesNotFitException.not("convertible"));
    ScalarEncoder scalar = inKey ? ExactKeyEncoder.of(any, source, target) : any;
    return target.nullable()
        ? new ColumnEncoder.OrNull(scalar, runCount++, runCount++)
        : new ColumnEncoder.Required(scalar, runCount++);
  }

  private ColumnEncoder lists(DataType element, ColumnType target, int depth, boolean inKey) {
    return depth == 0
        ? encoder(element, target, inKey)
        : new ColumnEncoder.ArrayOf(runCount++, lists(element, target.nested(0), depth - 1, inKey));
  }

  private Optional<? extends ScalarEncoder> scalar(DataType source, ColumnType target) {
    boolean number = ExactNumbers.mayBe(source);
    boolean text = mayBeJson(source);
    return Optional.ofNullable(
        switch (target.integerBits() > 0 ? "Int" : target.family()) {
          case "Int", "Bool" -> number ? IntegerEncoder.of(target) : null;
          case "Float32" -> number ? new FloatEncoder(4) : null;
          case "Float64" -> number ? new FloatEncoder(8) : null;
          case "Decimal" -> number ? new DecimalEncoder(target, options.decimals()) : null;
          case "Date", "Date32", "DateTime", "DateTime64" ->
              TimeEncoder.mayBe(source) ? new TimeEncoder(source.kind(), target, options) : null;
          case "String" -> new StringEncoder(source);
          case "FixedString" -> new FixedStringEncoder(source, target.number(0, 0));
          case "Enum", "Enum8", "Enum16" -> new EnumEncoder(source, target);
          case "UUID" ->
              text || source.equals(DataType.of(ValueKind.UUID)) ? new UuidEncoder() : null;
          case "IPv4" -> text ? new IpAddressEncoder(4) : null;
          case "IPv6" -> text ? new IpAddressEncoder(16) : null;
          case "JSON" -> text ? new JsonEncoder(source) : null;
          default -> null;
        });
  }

  private static boolean mayBeJson(DataType type) {
    return !type.array()
        && (type.kind() == ValueKind.TEXT
            || type.kind() == ValueKind.JSON
            || type.kind() == ValueKind.UNTYPED);
  }

  /** The server builds the dictionary of a LowCardinality column, and parses JSON. */
  private static String sent(ColumnType type) {
    return switch (type.family()) {
      case "Array" -> "Array(" + sent(type.nested(0)) + ")";
      case "Map" -> "Map(" + sent(type.nested(0)) + ", " + sent(type.nested(1)) + ")";
      case "JSON" -> ColumnType.parse("String").orNull(type.nullable()).toString();
      default -> type.bare().orNull(type.nullable()).toString();
    };
  }

  DateRange dates() {
    return options.dates();
  }

  /** With the types that they are sent as. */
  Map<String, String> columns() {
    Map<String, String> columns = new LinkedHashMap<>();
    headers.forEach(header -> columns.put(header.name, header.type));
    return columns;
  }

  boolean hasSameColumns(BlockFormat other) {
    return headers.equals(other.headers);
  }

  ChunkedBuffer[] newRuns() {
    return Stream.generate(ChunkedBuffer::new).limit(runCount).toArray(ChunkedBuffer[]::new);
  }

  void write(ChunkedBuffer[] runs, int rows, OutputStream out) throws IOException {
    ChunkedBuffer counts = new ChunkedBuffer();
    counts.putLength(headers.size());
    counts.putLength(rows);
    counts.writeTo(out);
    for (Header header : headers) {
      ChunkedBuffer title = new ChunkedBuffer();
      title.putString(ByteSlice.of(header.name));
      title.putString(ByteSlice.of(header.type));
      title.writeTo(out);
      for (int i = header.firstRun; i < header.endRun; i++) {
        runs[i].writeTo(out);
      }
    }
  }
}
