package io.walhouse.contract.text;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.ValueKind;
import java.util.UUID;

/** Decodes every type except arrays. One switch is faster than a virtual call for each column. */
record ScalarDecoder(ValueKind kind, int scale, boolean money) implements ValueDecoder {
  @Override
  public Object decode(byte[] text, int from, int to) {
    return switch (kind) {
      case BOOLEAN -> ScalarDecoding.bool(text, from, to);
      case INT16 -> NumberDecoding.int16(text, from, to);
      case INT32 -> Math.toIntExact(NumberDecoding.integer(text, from, to));
      case INT64 -> NumberDecoding.integer(text, from, to);
      case FLOAT32 -> NumberDecoding.floating(text, from, to, Float::valueOf);
      case FLOAT64 -> NumberDecoding.floating(text, from, to, Double::valueOf);
      case DECIMAL ->
          money
              ? NumberDecoding.money(text, from, to, scale)
              : NumberDecoding.decimal(text, from, to, scale);
      case NUMERIC -> NumberDecoding.numeric(text, from, to);
      case DATE -> TimeDecoding.date(text, from, to);
      case TIME -> TimeDecoding.time(text, from, to);
      case TIMESTAMP, TIMESTAMPTZ ->
          TimeDecoding.timestamp(text, from, to, kind == ValueKind.TIMESTAMPTZ);
      case UUID -> ScalarDecoding.uuid(text, from, to);
      case BYTES -> ScalarDecoding.bytes(text, from, to);
      case TEXT, JSON, ENUM, UNTYPED -> new ByteSlice(text, from, to - from);
    };
  }
}
