package io.walhouse.contract.envelope;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Change;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Json;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.runtime.ReleaseVersion;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * The changes of one shape as Debezium envelopes, in both directions.
 *
 * <p>Beside Debezium's fields an envelope has {@code source.epoch} and {@code source.ordinal},
 * {@code control} for an event that is no row, and {@code verbatim} for the values that their
 * logical types cannot carry. The schema's {@value #SHAPE} parameter holds the shape.
 */
public final class Envelope {
  /** Marks the tombstone that follows a delete of our source, and so is no delete of its own. */
  public static final String TOMBSTONE_HEADER = "walhouse.tombstone";

  /** The number is the format's version: records outlive releases in Kafka. */
  static final String SHAPE = "walhouse.shape.1";

  private static final Schema SOURCE =
      SchemaBuilder.struct()
          .name("io.debezium.connector.postgresql.Source")
          .field("version", Schema.STRING_SCHEMA)
          .field("connector", Schema.STRING_SCHEMA)
          .field("name", Schema.STRING_SCHEMA)
          .field("ts_ms", Schema.INT64_SCHEMA)
          .field("snapshot", Schema.OPTIONAL_STRING_SCHEMA)
          .field("db", Schema.STRING_SCHEMA)
          .field("ts_us", Schema.OPTIONAL_INT64_SCHEMA)
          .field("schema", Schema.STRING_SCHEMA)
          .field("table", Schema.STRING_SCHEMA)
          .field("txId", Schema.OPTIONAL_INT64_SCHEMA)
          .field("lsn", Schema.OPTIONAL_INT64_SCHEMA)
          .field("epoch", Schema.INT32_SCHEMA)
          .field("ordinal", Schema.INT64_SCHEMA)
          .build();
  private static final String LOGGED = "logged";
  private static final String RELEASE = ReleaseVersion.version();

  private final String name;
  private final Shape shape;
  private final RecordNaming naming;
  private final List<String> fieldNames;
  private final int[] allColumns;
  private final int[] keyColumns;
  private final Schema rowSchema;
  private final @Nullable Schema keySchema;
  private final Schema valueSchema;

  /**
   * With the field {@code logged}. Each record repeats its schema, so only those that need it have
   * it.
   */
  private final Schema loggedSchema;

  /** {@code name} starts the names of the schemas, as the topic does in Debezium's. */
  public Envelope(String name, Shape shape) {
    this(name, shape, RecordNaming.EXACT);
  }

  public Envelope(String name, Shape shape, RecordNaming naming) {
    this.name = name;
    this.shape = shape;
    this.naming = naming;
    fieldNames = naming.ofColumns(shape);
    allColumns = IntStream.range(0, shape.columns().size()).toArray();
    keyColumns = shape.keyIndexes();
    rowSchema = struct(name + ".Value", allColumns).optional().build();
    keySchema = keyColumns.length == 0 ? null : keySchema();
    String json = Json.write(shape);
    valueSchema = envelope(json).build();
    loggedSchema = envelope(json).field(LOGGED, rowSchema).build();
  }

  /** Tables that share a topic must not share keys, or compaction would mix their rows up. */
  private Schema keySchema() {
    String table = shape.origin().table().toString();
    SchemaBuilder key = struct(name + ".Key", keyColumns);
    return (name.endsWith(table) ? key : key.parameter("walhouse.table", table)).build();
  }

  private SchemaBuilder envelope(String shapeJson) {
    return SchemaBuilder.struct()
        .name(naming.ofSchema(name + ".Envelope"))
        .parameter(SHAPE, shapeJson)
        .parameters(
            naming == RecordNaming.EXACT ? Map.of() : Map.of(RecordNaming.PARAMETER, naming.name()))
        .field("before", rowSchema)
        .field("after", rowSchema)
        .field("source", SOURCE)
        .field("op", Schema.STRING_SCHEMA)
        .field("ts_ms", Schema.OPTIONAL_INT64_SCHEMA)
        .field("control", Schema.OPTIONAL_STRING_SCHEMA)
        .field("verbatim", VerbatimField.SCHEMA);
  }

  /** The same envelope, with a further part in the names of its schemas. */
  Envelope qualified(String part) {
    return new Envelope(name + "." + part, shape, naming);
  }

  public Shape shape() {
    return shape;
  }

  public Schema valueSchema() {
    return valueSchema;
  }

  public Struct value(Change change) {
    return value(change, change.logged() != null);
  }

  Schema valueSchema(boolean withLogged) {
    return withLogged ? loggedSchema : valueSchema;
  }

  Struct value(Change change, boolean withLogged) {
    return new Value(change, valueSchema(withLogged));
  }

  /** Null for a control event, and for a table without a key. */
  public @Nullable Struct key(Change change) {
    return keySchema == null || !change.op().isRow()
        ? null
        : new Row(keySchema, keyColumns, change.row());
  }

  /** The change inside an envelope that was made in this JVM, by this class loader. */
  public static @Nullable Change unwrap(@Nullable Object value) {
    return value instanceof Value envelope ? envelope.change : null;
  }

  /**
   * Whether the rows of a schema are still those of the shape: a transform may have altered them.
   * Fields that it has added to the envelope do not matter.
   */
  boolean describes(Schema envelope) {
    return (envelope.field(LOGGED) == null ? valueSchema : loggedSchema)
        .fields().stream()
            .allMatch(
                field ->
                    envelope.field(field.name()) != null
                        && alike(envelope.field(field.name()).schema(), field.schema()));
  }

  /** Reads an envelope that has been through a converter. */
  Change read(Struct envelope) {
    Struct source = envelope.getStruct("source");
    Change change =
        new Change(
            shape,
            Op.of(envelope.getString("op"), requireNonNullElse(envelope.getString("control"), "")),
            commit(source),
            source.getInt64("ordinal"),
            row(envelope.getStruct("before")),
            row(envelope.getStruct("after")),
            envelope.schema().field(LOGGED) == null ? null : row(envelope.getStruct(LOGGED)));
    VerbatimField.restore(change, envelope.getMap("verbatim"));
    return change;
  }

  static CommitPosition commit(Struct source) {
    return new CommitPosition(
        source.getInt32("epoch"),
        source.getInt64("lsn"),
        requireNonNullElse(source.getInt64("txId"), 0L),
        source.getInt64("ts_us"));
  }

  private @Nullable Object @Nullable [] row(@Nullable Struct struct) {
    if (struct == null) {
      return null;
    }
    List<Field> fields = struct.schema().fields();
    @Nullable Object[] row = new Object[fields.size()];
    for (int i = 0; i < row.length; i++) {
      row[i] = LogicalTypes.fromConnect(shape.columns().get(i).type(), struct.get(fields.get(i)));
    }
    return row;
  }

  private SchemaBuilder struct(String structName, int[] columns) {
    SchemaBuilder struct = SchemaBuilder.struct().name(naming.ofSchema(structName));
    for (int index : columns) {
      struct.field(fieldNames.get(index), LogicalTypes.schema(shape.columns().get(index).type()));
    }
    return struct;
  }

  /** Compares only what decides how values are read: converters differ in the rest. */
  private static boolean alike(Schema actual, Schema expected) {
    if (actual.type() != expected.type()) {
      return false;
    }
    return switch (expected.type()) {
      case STRUCT ->
          names(actual).equals(names(expected))
              && expected.fields().stream()
                  .allMatch(field -> alike(actual.field(field.name()).schema(), field.schema()));
      case ARRAY, MAP -> alike(actual.valueSchema(), expected.valueSchema());
      default -> Objects.equals(actual.name(), expected.name());
    };
  }

  private static List<String> names(Schema struct) {
    return struct.fields().stream().map(Field::name).toList();
  }

  private final class Value extends LazyStruct {
    private final Change change;

    Value(Change change, Schema schema) {
      super(schema);
      this.change = change;
    }

    @Override
    public @Nullable Object get(Field field) {
      return switch (field.name()) {
        case "before" -> image(change.before());
        case "after" -> image(change.after());
        case LOGGED -> image(change.logged());
        case "source" -> new Source(change);
        case "op" -> change.op().code();
        case "ts_ms" -> change.commit().micros() / 1000;
        case "control" -> change.op().isRow() ? null : change.op().name();
        default -> VerbatimField.of(change);
      };
    }

    private @Nullable Struct image(@Nullable Object @Nullable [] row) {
      return row == null ? null : new Row(rowSchema, allColumns, row);
    }
  }

  private final class Row extends LazyStruct {
    private final int[] columns;
    private final @Nullable Object[] row;

    Row(Schema schema, int[] columns, @Nullable Object[] row) {
      super(schema);
      this.columns = columns;
      this.row = row;
    }

    @Override
    public @Nullable Object get(Field field) {
      int column = columns[field.index()];
      return LogicalTypes.toConnect(shape.columns().get(column).type(), row[column]);
    }
  }

  private static final class Source extends LazyStruct {
    private final Change change;

    Source(Change change) {
      super(SOURCE);
      this.change = change;
    }

    @Override
    public @Nullable Object get(Field field) {
      TableOrigin origin = change.shape().origin();
      CommitPosition commit = change.commit();
      return switch (field.name()) {
        case "version" -> RELEASE;
        case "connector" -> "postgresql";
        case "name" -> origin.server();
        case "ts_ms" -> commit.micros() / 1000;
        case "snapshot" -> change.op() == Op.READ ? "true" : "false";
        case "db" -> origin.database();
        case "ts_us" -> commit.micros();
        case "schema" -> origin.table().schema();
        case "table" -> origin.table().name();
        case "txId" -> commit.xid() == 0 ? null : commit.xid();
        case "lsn" -> commit.lsn();
        case "epoch" -> commit.epoch();
        default -> change.ordinal();
      };
    }
  }
}
