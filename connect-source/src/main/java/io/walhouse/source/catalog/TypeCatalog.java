package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.postgresql.core.Oid;

/** The types that some tables use, read in the same snapshot as the tables. */
final class TypeCatalog {
  private static final int TYPE_MODIFIER_BASE = 4;
  private static final int MONEY_DIGITS = 19;

  /** Postgres lets a column declare more, but no value have more. */
  private static final int MAX_DIMENSIONS = 6;

  private static final Map<Integer, ValueKind> KINDS =
      Map.ofEntries(
          Map.entry(Oid.BOOL, ValueKind.BOOLEAN),
          Map.entry(Oid.INT2, ValueKind.INT16),
          Map.entry(Oid.INT4, ValueKind.INT32),
          Map.entry(Oid.INT8, ValueKind.INT64),
          Map.entry(Oid.FLOAT4, ValueKind.FLOAT32),
          Map.entry(Oid.FLOAT8, ValueKind.FLOAT64),
          Map.entry(Oid.NUMERIC, ValueKind.NUMERIC),
          Map.entry(Oid.DATE, ValueKind.DATE),
          Map.entry(Oid.TIME, ValueKind.TIME),
          Map.entry(Oid.TIMESTAMP, ValueKind.TIMESTAMP),
          Map.entry(Oid.TIMESTAMPTZ, ValueKind.TIMESTAMPTZ),
          Map.entry(Oid.UUID, ValueKind.UUID),
          Map.entry(Oid.JSON, ValueKind.JSON),
          Map.entry(Oid.JSONB, ValueKind.JSON),
          Map.entry(Oid.BYTEA, ValueKind.BYTES));
  private static final String QUERY =
      """
      WITH RECURSIVE used(oid) AS (
        SELECT atttypid FROM pg_attribute WHERE attrelid = ANY (%s) AND attnum > 0
        UNION
        SELECT unnest(ARRAY[typbasetype, typelem] || ARRAY(
          SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0))
        FROM used JOIN pg_type t ON t.oid = used.oid)
      SELECT t.oid, typtype, typbasetype, typtypmod, typdelim,
             CASE WHEN typoutput = 'array_out'::regproc THEN typelem END,
             ARRAY(SELECT atttypid::int8 FROM pg_attribute
                   WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
             ARRAY(SELECT lpad(e.oid::text, 10) || enumlabel FROM pg_enum e WHERE enumtypid = t.oid),
             typndims
      FROM used JOIN pg_type t ON t.oid = used.oid
      """;

  private record Definition(
      long oid,
      char sort,
      long base,
      int modifier,
      char delimiter,
      long element,
      List<Long> fields,
      List<String> labels,
      int dimensions) {}

  private final Map<Long, Definition> definitions = new HashMap<>();
  private int moneyScale;

  /** Call inside a transaction. The types are read with the session's next statement. */
  TypeCatalog(PostgresSession session, Collection<Long> tables) {
    session.defer(
        QUERY.formatted(PostgresSql.oids(tables)),
        row ->
            definitions.put(
                row.getLong(1),
                new Definition(
                    row.getLong(1),
                    row.getString(2).charAt(0),
                    row.getLong(3),
                    row.getInt(4),
                    row.getString(5).charAt(0),
                    row.getLong(6),
                    List.of((Long[]) row.getArray(7).getArray()),
                    List.of((String[]) row.getArray(8).getArray()),
                    row.getInt(9))));
    // The database's own locale says where the point of a money value belongs.
    session.defer("SET LOCAL lc_monetary TO DEFAULT");
    session.defer("SELECT scale(0::money::numeric)", row -> moneyScale = row.getInt(1));
  }

  PostgresType resolve(long oid, int modifier, int dimensions) {
    Definition type = definition(oid);
    if (type.base() != 0) {
      return resolve(type.base(), type.modifier(), type.dimensions());
    }
    if (type.element() != 0) {
      PostgresType element = resolve(type.element(), modifier, 0);
      DataType item = element.type().array() ? DataType.of(ValueKind.TEXT) : element.type();
      return new PostgresType(
          item.toArray(Math.min(dimensions, MAX_DIMENSIONS), type.delimiter()),
          element.money(),
          type.delimiter(),
          element.layout(),
          element.labels());
    }
    List<PostgresType> fields = type.fields().stream().map(field -> resolve(field, -1, 0)).toList();
    return new PostgresType(
        scalar(type, modifier),
        oid == Oid.MONEY,
        type.delimiter(),
        fields.isEmpty()
            ? ""
            : type.fields() + fields.stream().map(PostgresType::layout).collect(joining()),
        Stream.concat(
                type.labels().stream(), fields.stream().flatMap(field -> field.labels().stream()))
            .sorted()
            .toList());
  }

  private DataType scalar(Definition type, int modifier) {
    if (type.oid() == Oid.MONEY) {
      return DataType.decimal(MONEY_DIGITS, moneyScale);
    }
    if (type.oid() == Oid.NUMERIC && modifier >= 0) {
      return decimal(modifier);
    }
    return DataType.of(
        type.sort() == 'e' ? ValueKind.ENUM : KINDS.getOrDefault((int) type.oid(), ValueKind.TEXT));
  }

  /** The precision is in the upper half of a numeric's modifier, the scale in 11 signed bits. */
  static DataType decimal(int modifier) {
    int bits = modifier - TYPE_MODIFIER_BASE;
    return DataType.decimal(bits >>> 16, bits << 21 >> 21);
  }

  private Definition definition(long oid) {
    return requireNonNull(definitions.get(oid));
  }
}
