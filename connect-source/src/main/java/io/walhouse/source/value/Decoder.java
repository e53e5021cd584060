package io.walhouse.source.value;

import io.walhouse.contract.Slice;
import io.walhouse.contract.Type;
import java.util.UUID;

/**
 * Turns Postgres' text for one type into the value of a {@link io.walhouse.contract.Change}. The
 * stream, copies and re-reads all decode here. Malformed text throws; it never yields a value.
 */
public interface Decoder {
  Decoder TEXT = (text, from, to) -> new Slice(text, from, to - from);

  Object decode(byte[] text, int from, int to);

  /** {@code delimiter} stands between the elements of an array. */
  static Decoder of(Type type, boolean money, char delimiter) {
    if (type.array()) {
      return new ArrayDecoder(of(type.element(), money, delimiter), delimiter);
    }
    return switch (type.kind()) {
      case BOOLEAN -> Scalars::bool;
      case INT16 -> Numbers::int16;
      case INT32 -> (text, from, to) -> Math.toIntExact(Numbers.integer(text, from, to));
      case INT64 -> Numbers::integer;
      case FLOAT32 -> (text, from, to) -> Numbers.floating(text, from, to, Float::valueOf);
      case FLOAT64 -> (text, from, to) -> Numbers.floating(text, from, to, Double::valueOf);
      case DECIMAL ->
          money
              ? (text, from, to) -> Numbers.money(text, from, to, type.scale())
              : (text, from, to) -> Numbers.decimal(text, from, to, type.scale());
      case NUMERIC -> Numbers::numeric;
      case DATE -> Times::date;
      case TIME -> Times::time;
      case TIMESTAMP -> (text, from, to) -> Times.timestamp(text, from, to, false);
      case TIMESTAMPTZ -> (text, from, to) -> Times.timestamp(text, from, to, true);
      case UUID -> Scalars::uuid;
      case BYTES -> Scalars::bytes;
      case TEXT, JSON, ENUM, UNTYPED -> TEXT;
    };
  }
}
