package io.walhouse.contract.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Json;
import io.walhouse.contract.runtime.BoundedCache;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Carries an envelope's schema past a converter that writes JSON without schemas. Other consumers
 * get the plain JSON that they want, and the sink loses nothing. Not thread-safe.
 */
public final class SchemaHeader {
  private static final String NAME = "walhouse.schema";

  /** Without it, Connect's header converter would parse the JSON. */
  private static final String FORMAT = "v1 ";

  private final BoundedCache<Schema, String> texts = BoundedCache.byIdentity();

  public static boolean isOn(ConnectRecord<?> record) {
    return record.headers().lastWithName(NAME) != null;
  }

  /** Replaces the header that the record has. */
  public void attach(ConnectRecord<?> record) {
    String text =
        texts.get(
            record.valueSchema(),
            schema -> FORMAT + FastJsonConverter.Shared.INSTANCE.prefix(schema));
    record.headers().remove(NAME).addString(NAME, text);
  }

  /** The record's value with its schema again, if it has lost that and is an envelope still. */
  static @Nullable Object restore(ConnectRecord<?> record) {
    String text = RecordLink.text(record, NAME);
    if (text == null
        || !(NamedValues.of(record.value()) instanceof NamedValues.Untyped value)
        || !(value.has("source") || value.has(FanoutRecord.PART + 0))) {
      return record.value();
    }
    String json = text.substring(FORMAT.length()) + Json.write(value.map()) + "}";
    return FastJsonConverter.Shared.INSTANCE
        .toConnectData(record.topic(), json.getBytes(UTF_8))
        .value();
  }
}
