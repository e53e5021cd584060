package io.walhouse.contract.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Json;
import io.walhouse.contract.runtime.BoundedCache;
import io.walhouse.contract.runtime.ReleaseVersion;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.json.JsonConverterConfig;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads the very bytes of Kafka's JsonConverter, but handles the schema of Walhouse's
 * envelopes and keys only once, not in every record. All else is left to a JsonConverter.
 *
 * <p>It knows values only as Structs, so it is as fast with those of another plugin's class loader.
 * The JsonConverter may see another Jackson than we do: only bytes and Connect's types pass between
 * us.
 */
public final class FastJsonConverter implements Converter, Versioned {
  private static final String START = "{\"schema\":";
  private static final String PAYLOAD = ",\"payload\":";
  private static final byte[] PAYLOAD_BYTES = PAYLOAD.getBytes(UTF_8);

  // A schema alone goes through the JsonConverter as that of an empty array's items.
  private static final String ARRAY_START = START + "{\"type\":\"array\",\"items\":";
  private static final String ARRAY_END = ",\"optional\":false}" + PAYLOAD + "[]}";

  private static final int MAX_KEPT_BYTES = 1 << 20;

  private final JsonConverter standard = new JsonConverter();
  private final BoundedCache<Schema, Optional<Known>> bySchema = BoundedCache.byIdentity();
  private final BoundedCache<ByteSlice, Optional<Known>> byPrefix = BoundedCache.byEquality();
  private final BoundedCache<String, Recent> recentByTopic = BoundedCache.byEquality();
  private @Nullable Writer writer;
  private boolean usualFormat;

  /** {@code prefix} is all of a record up to its payload. */
  private record Known(Schema schema, ByteSlice prefix, JsonCodec codec) {
    boolean starts(byte[] record) {
      return record.length > prefix.length()
          && prefix.equals(new ByteSlice(record, 0, prefix.length()));
    }
  }

  private static final class Recent {
    @Nullable Known known;
  }

  /** For headers. It is made when the first needs it. */
  static final class Shared {
    static final FastJsonConverter INSTANCE = new FastJsonConverter();

    static {
      INSTANCE.configure(Map.of(), false);
    }

    private Shared() {}
  }

  /** All of a record of an envelope or a fanout, up to its payload. */
  synchronized String prefix(Schema schema) {
    return bySchema.get(schema, this::learn).orElseThrow().prefix().toString();
  }

  @Override
  public void configure(Map<String, ?> settings, boolean isKey) {
    Map<String, Object> all = new HashMap<>(settings);
    all.putIfAbsent("replace.null.with.default", false);
    standard.configure(all, isKey);
    usualFormat =
        String.valueOf(all.getOrDefault("schemas.enable", true)).equalsIgnoreCase("true")
            && String.valueOf(all.getOrDefault("decimal.format", "base64"))
                .equalsIgnoreCase("base64")
            && all.get("schema.content") == null;
  }

  @Override
  public synchronized byte @Nullable [] fromConnectData(
      String topic, @Nullable Schema schema, @Nullable Object value) {
    Known known =
        usualFormat && value instanceof Struct struct && struct.schema().equals(schema)
            ? bySchema.get(struct.schema(), this::learn).orElse(null)
            : null;
    if (known == null) {
      return standard.fromConnectData(topic, schema, value);
    }
    try {
      // A writer that has failed, or has grown with a large record, is not used again.
      Writer current = writer != null ? writer : new Writer();
      writer = null;
      byte[] record = current.write(known, value);
      writer = record.length <= MAX_KEPT_BYTES ? current : null;
      return record;
    } catch (IOException | ClassCastException e) {
      throw new DataException("A value of topic " + topic + " does not fit its schema", e);
    }
  }

  @Override
  public synchronized SchemaAndValue toConnectData(String topic, byte @Nullable [] record) {
    if (usualFormat && record != null) {
      Known known = recognise(topic, record);
      Object value = known == null ? null : payload(known, record);
      if (known != null && value != null) {
        return new SchemaAndValue(known.schema(), value);
      }
    }
    return standard.toConnectData(topic, record);
  }

  /** Null for any surprise, which the JsonConverter then tolerates or reports in its own way. */
  private static @Nullable Object payload(Known known, byte[] record) {
    int start = known.prefix().length();
    int length = record.length - start - 1;
    try (JsonParser json = Json.FACTORY.createParser(record, start, length)) {
      json.nextToken();
      Object value = known.codec().read(json);
      return json.nextToken() == null && record[record.length - 1] == '}' ? value : null;
    } catch (IOException | NumberFormatException surprise) {
      return null;
    }
  }

  private @Nullable Known recognise(String topic, byte[] record) {
    Recent recent = recentByTopic.get(String.valueOf(topic), name -> new Recent());
    if (recent.known == null || !recent.known.starts(record)) {
      int length = prefixLength(record);
      recent.known =
          length == 0
              ? null
              : byPrefix.get(ByteSlice.of(Arrays.copyOf(record, length)), this::learn).orElse(null);
    }
    return recent.known;
  }

  private static int prefixLength(byte[] record) {
    for (int end = START.length() + PAYLOAD_BYTES.length; end < record.length; end++) {
      if (record[end - 1] == ':'
          && record[end - 3] == 'd'
          && Arrays.equals(
              record, end - PAYLOAD_BYTES.length, end, PAYLOAD_BYTES, 0, PAYLOAD_BYTES.length)) {
        return end;
      }
    }
    return 0;
  }

  private Optional<Known> learn(ByteSlice prefix) {
    String text = prefix.toString();
    if (!text.startsWith(START)) {
      return Optional.empty();
    }
    String schema = text.substring(START.length(), text.length() - PAYLOAD.length());
    try {
      byte[] array = (ARRAY_START + schema + ARRAY_END).getBytes(UTF_8);
      Schema items = standard.toConnectData("", array).schema().valueSchema();
      return codec(items).map(codec -> new Known(items, prefix, codec));
    } catch (DataException notASchema) {
      return Optional.empty();
    }
  }

  private Optional<Known> learn(Schema schema) {
    return codec(schema)
        .map(
            codec -> {
              Schema arraySchema = SchemaBuilder.array(schema).build();
              String array =
                  new String(standard.fromConnectData("", arraySchema, List.of()), UTF_8);
              String items =
                  array.substring(ARRAY_START.length(), array.length() - ARRAY_END.length());
              return new Known(schema, ByteSlice.of(START + items + PAYLOAD), codec);
            });
  }

  private static Optional<JsonCodec> codec(Schema schema) {
    String name = String.valueOf(schema.name());
    boolean ours =
        (schema.parameters() != null && schema.parameters().containsKey(Envelope.SHAPE))
            || name.equals(FanoutRecord.NAME)
            || name.endsWith(".Key");
    return ours && JsonCodec.supports(schema)
        ? Optional.of(new JsonCodec(schema))
        : Optional.empty();
  }

  @Override
  public ConfigDef config() {
    return JsonConverterConfig.configDef();
  }

  @Override
  public String version() {
    return ReleaseVersion.version();
  }

  @Override
  public void close() {
    standard.close();
  }

  /** A buffer with one generator, which serves many records. */
  private static final class Writer extends ByteArrayOutputStream {
    private final JsonGenerator json =
        Json.FACTORY.createGenerator(this).setRootValueSeparator(null);

    Writer() throws IOException {}

    byte[] write(Known known, @Nullable Object value) throws IOException {
      reset();
      known.codec().write(json, value);
      json.flush();
      ByteSlice prefix = known.prefix();
      byte[] record = Arrays.copyOf(prefix.array(), prefix.length() + count + 1);
      System.arraycopy(buf, 0, record, prefix.length(), count);
      record[record.length - 1] = '}';
      return record;
    }
  }
}
