package io.walhouse.contract.text;

import io.walhouse.contract.DataType;

/**
 * Turns Postgres' text for one type into the value of a {@link io.walhouse.contract.Change}. The
 * stream, backfills and re-reads all decode here. Malformed text throws; it never yields a value.
 */
public interface ValueDecoder {

  Object decode(byte[] text, int from, int to);

  /** {@code delimiter} stands between the elements of an array. */
  static ValueDecoder of(DataType type, boolean money, char delimiter) {
    return type.array()
        ? new ArrayDecoder(type, money, delimiter)
        : new ScalarDecoder(type.kind(), type.scale(), money);
  }
}
