package io.walhouse.sink.encode;

import io.walhouse.contract.Kind;
import io.walhouse.contract.Slice;
import io.walhouse.contract.Type;
import io.walhouse.sink.types.ColumnType;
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
  private static final Type UNTYPED = Type.of(Kind.UNTYPED);

  private record Header(String name, String type, int firstRun, int endRun) {}

  private final Conventions conventions;
  private final List<Header> headers = new ArrayList<>();
  private int runCount;

  BlockFormat(Conventions conventions) {
    this.conventions = conventions;
  }

  /** Adds a column. Throws a {@link Misfit} if no value of the source's type could go there. */
  Encoder add(String name, Type source, ColumnType target, boolean inKey) {
    int firstRun = runCount;
    Encoder encoder = encoder(source, target, inKey);
    headers.add(new Header(name, sent(target), firstRun, runCount));
    return encoder;
  }

  /** Adds a column whose one run the caller writes, and returns that run's place. */
  int addRaw(String name, ColumnType type) {
    headers.add(new Header(name, type.bare().toString(), runCount, runCount + 1));
    return runCount++;
  }

  private Encoder encoder(Type source, ColumnType target, boolean inKey) {
    if (target.isCollection() && !source.array() && !mayBeJson(source)) {
      throw Misfit.not("a collection");
    }
    if (target.is("Array")) {
      return new Encoder.ArrayOf(
          runCount++,
          encoder(source.array() ? source.element() : UNTYPED, target.nested(0), inKey));
    }
    if (target.is("Map")) {
      return new Encoder.MapOf(
          runCount++,
          encoder(UNTYPED, target.nested(0), inKey),
          encoder(UNTYPED, target.nested(1), inKey));
    }
    Scalar any = scalar(source, target).orElseThrow(() -> Misfit.not("convertible"));
    Scalar scalar = inKey ? ExactKey.of(any, source, target) : any;
    return target.nullable()
        ? new Encoder.OrNull(scalar, runCount++, runCount++)
        : new Encoder.Required(scalar, runCount++);
  }

  private Optional<? extends Scalar> scalar(Type source, ColumnType target) {
    boolean number = Numbers.mayBe(source);
    boolean text = mayBeJson(source);
    return Optional.ofNullable(
        switch (target.integerBits() > 0 ? "Int" : target.family()) {
          case "Int", "Bool" -> number ? Integers.of(target) : null;
          case "Float32" -> number ? new Floats(4) : null;
          case "Float64" -> number ? new Floats(8) : null;
          case "Decimal" -> number ? new Decimals(target, conventions.decimals()) : null;
          case "Date", "Date32", "DateTime", "DateTime64" ->
              Times.mayBe(source) ? new Times(source.kind(), target, conventions) : null;
          case "String" -> new Strings(source);
          case "FixedString" -> new FixedStrings(source, target.number(0, 0));
          case "Enum", "Enum8", "Enum16" -> new Enums(source, target);
          case "UUID" -> text || source.equals(Type.of(Kind.UUID)) ? new Uuids() : null;
          case "IPv4" -> text ? new IpAddresses(4) : null;
          case "IPv6" -> text ? new IpAddresses(16) : null;
          case "JSON" -> text ? new JsonObjects(source) : null;
          default -> null;
        });
  }

  private static boolean mayBeJson(Type type) {
    return !type.array()
        && (type.kind() == Kind.TEXT || type.kind() == Kind.JSON || type.kind() == Kind.UNTYPED);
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

  /** With the types that they are sent as. */
  Map<String, String> columns() {
    Map<String, String> columns = new LinkedHashMap<>();
    headers.forEach(header -> columns.put(header.name, header.type));
    return columns;
  }

  boolean hasSameColumns(BlockFormat other) {
    return headers.equals(other.headers);
  }

  Bytes[] newRuns() {
    return Stream.generate(Bytes::new).limit(runCount).toArray(Bytes[]::new);
  }

  void write(Bytes[] runs, int rows, OutputStream out) throws IOException {
    Bytes counts = new Bytes();
    counts.putLength(headers.size());
    counts.putLength(rows);
    counts.writeTo(out);
    for (Header header : headers) {
      Bytes title = new Bytes();
      title.putString(Slice.of(header.name));
      title.putString(Slice.of(header.type));
      title.writeTo(out);
      for (int i = header.firstRun; i < header.endRun; i++) {
        runs[i].writeTo(out);
      }
    }
  }
}
