package io.walhouse.contract.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.Shape;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Compaction removes a delete and keeps its tombstone. So in Kafka a tombstone of ours repeats its
 * delete in a header: the shape, the version and the key, but no other value of the row.
 */
public final class Tombstones {
  public static final String DELETE_HEADER = "walhouse.delete";

  /** Without it, Connect's header converter would parse the JSON. */
  private static final String FORMAT = "v1 ";

  private Tombstones() {}

  /** The same delete with only the key's values. A table without a key needs all of them. */
  public static Change keyOnly(Change delete) {
    Shape shape = delete.shape();
    if (shape.key().isEmpty() || shape.route().scripted()) {
      return delete;
    }
    @Nullable Object[] row = delete.row().clone();
    for (int i = 0; i < row.length; i++) {
      Column column = shape.columns().get(i);
      if (column.tie() == null && !shape.key().contains(column.name())) {
        row[i] = null;
      }
    }
    return new Change(shape, delete.op(), delete.commit(), delete.ordinal(), row, null);
  }

  /** {@code delete} is an envelope or a fanout. It replaces one that the tombstone has. */
  public static void attach(ConnectRecord<?> tombstone, Struct delete) {
    byte[] json =
        requireNonNull(
            FastJsonConverter.Shared.INSTANCE.fromConnectData("", delete.schema(), delete));
    tombstone
        .headers()
        .remove(DELETE_HEADER)
        .addString(DELETE_HEADER, FORMAT + new String(json, UTF_8));
  }

  /** The value of the tombstone's delete, or null if it has none. */
  static @Nullable Object delete(ConnectRecord<?> tombstone) {
    String text = RecordLink.text(tombstone, DELETE_HEADER);
    return text == null
        ? null
        : FastJsonConverter.Shared.INSTANCE
            .toConnectData("", text.substring(FORMAT.length()).getBytes(UTF_8))
            .value();
  }
}
