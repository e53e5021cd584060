package io.walhouse.source.value;

import io.walhouse.contract.Kind;
import io.walhouse.contract.Slice;
import java.util.UUID;

/** All that is no array. A switch costs less than a call that goes elsewhere for each column. */
record ScalarDecoder(Kind kind, int scale, boolean money) implements Decoder {
  @Override
  public Object decode(byte[] text, int from, int to) {
    return switch (kind) {
      case BOOLEAN -> Scalars.bool(text, from, to);
      case INT16 -> Numbers.int16(text, from, to);
      case INT32 -> Math.toIntExact(Numbers.integer(text, from, to));
      case INT64 -> Numbers.integer(text, from, to);
      case FLOAT32 -> Numbers.floating(text, from, to, Float::valueOf);
      case FLOAT64 -> Numbers.floating(text, from, to, Double::valueOf);
      case DECIMAL ->
          money ? Numbers.money(text, from, to, scale) : Numbers.decimal(text, from, to, scale);
      case NUMERIC -> Numbers.numeric(text, from, to);
      case DATE -> Times.date(text, from, to);
      case TIME -> Times.time(text, from, to);
      case TIMESTAMP, TIMESTAMPTZ -> Times.timestamp(text, from, to, kind == Kind.TIMESTAMPTZ);
      case UUID -> Scalars.uuid(text, from, to);
      case BYTES -> Scalars.bytes(text, from, to);
      case TEXT, JSON, ENUM, UNTYPED -> new Slice(text, from, to - from);
    };
  }
}
