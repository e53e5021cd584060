package io.walhouse.contract.envelope;

import static io.walhouse.contract.envelope.ConverterRoundTrip.SCHEMAS;
import static io.walhouse.contract.envelope.ConverterRoundTrip.TOPIC;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.storage.Converter;
import org.junit.jupiter.api.Test;

class FastJsonConverterTest {
  private static final Envelope ENVELOPE = new Envelope(TOPIC, ArbitraryChanges.SHAPE);
  private static final FanoutRecord FANOUT = new FanoutRecord(List.of(ENVELOPE, ENVELOPE));
  private static final Converter FAST = configured(new FastJsonConverter(), Map.of());

  private static Converter configured(Converter converter, Map<String, ?> settings) {
    converter.configure(settings, false);
    return converter;
  }

  private static byte[] write(Converter converter, Struct value) {
    return converter.fromConnectData(TOPIC, value.schema(), value);
  }

  private static Change note(String text) {
    List<Column> columns = List.of(Column.of("note", DataType.of(ValueKind.TEXT), true));
    Shape shape =
        new Shape(ArbitraryChanges.ORIGIN, columns, List.of(), RowIdentity.NONE, Route.DEFAULT);
    return new Change(
        shape,
        Op.INSERT,
        new CommitPosition(1, 2, 3, 4),
        5,
        null,
        new Object[] {ByteSlice.of(text)});
  }

  @Property(seed = "1", tries = 150)
  void writesAndReadsAsJsonConverterDoes(@ForAll(supplier = ArbitraryChanges.class) Change change) {
    Struct fanout = FANOUT.value(List.of(change, change));
    for (Struct value : Arrays.asList(ENVELOPE.value(change), ENVELOPE.key(change), fanout)) {
      if (value != null) {
        byte[] bytes = write(SCHEMAS, value);
        SchemaAndValue read = FAST.toConnectData(TOPIC, bytes);

        assertThat(new String(write(FAST, value), UTF_8)).isEqualTo(new String(bytes, UTF_8));
        assertThat(read.schema()).isEqualTo(SCHEMAS.toConnectData(TOPIC, bytes).schema());
        assertThat(read.value()).as("the fast path's Struct").isInstanceOf(LazyStruct.class);
        assertThat(write(SCHEMAS, (Struct) read.value())).isEqualTo(bytes);
      }
    }
  }

  @Test
  void aRecordThatFailsHalfwayLeavesNothingInTheNext() {
    Change good = note("whole");
    Envelope envelope = new Envelope(TOPIC, good.shape());
    Struct lacksSource = new Struct(envelope.valueSchema());

    assertThatThrownBy(() -> write(FAST, lacksSource)).isInstanceOf(DataException.class);
    assertThat(write(FAST, envelope.value(good))).isEqualTo(write(SCHEMAS, envelope.value(good)));
  }

  @Property(seed = "2", tries = 300)
  void damagedRecordsFareAsInJsonConverter(
      @ForAll(supplier = ArbitraryChanges.class) Change change,
      @ForAll @IntRange(min = 1, max = 400) int fromEnd,
      @ForAll @IntRange(min = -1, max = 11) int damage) {
    byte[] bytes = write(SCHEMAS, ENVELOPE.value(change));
    if (damage < 0) {
      bytes = Arrays.copyOf(bytes, bytes.length - fromEnd);
    } else {
      bytes[bytes.length - fromEnd] = (byte) "{}[]\",:7.e -".charAt(damage);
    }

    assertThat(outcome(FAST, bytes)).isEqualTo(outcome(SCHEMAS, bytes));
  }

  private static String outcome(Converter converter, byte[] bytes) {
    try {
      return new String(
          write(SCHEMAS, (Struct) converter.toConnectData(TOPIC, bytes).value()), UTF_8);
    } catch (DataException e) {
      return e.getMessage();
    }
  }

  @Example
  void otherFormatsAreLeftToJsonConverter() {
    Struct value = (Struct) ConverterRoundTrip.record(note("a")).value();
    Converter schemaless = configured(new FastJsonConverter(), Map.of("schemas.enable", "false"));

    assertThat(write(schemaless, value)).isEqualTo(write(ConverterRoundTrip.SCHEMALESS, value));
    assertThat(
            ConverterRoundTrip.through(
                    FAST, ConverterRoundTrip.record(null, Map.of("payload", "x")))
                .value())
        .isEqualTo(Map.of("payload", "x"));
  }

  @Example
  void aValueMayExceedJacksonsUsualLimit() {
    Change large = note("x".repeat(21_000_000));
    Change read =
        new ChangeReader()
            .read(ConverterRoundTrip.through(FAST, ConverterRoundTrip.record(large)))
            .get(0);

    assertThat(Arrays.equals(read.after(), large.after())).isTrue();
  }

  @Example
  void worksWithTheRecordsOfAnotherPlugin() throws Exception {
    URL classes = Envelope.class.getProtectionDomain().getCodeSource().getLocation();
    try (URLClassLoader plugin =
        new URLClassLoader(new URL[] {classes}, getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("io.walhouse.")) {
              return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
          }
        }) {
      Object theirs =
          plugin.loadClass(FastJsonConverter.class.getName()).getConstructor().newInstance();
      SinkRecord read =
          ConverterRoundTrip.through(
              configured((Converter) theirs, Map.of()), ConverterRoundTrip.record(note("é")));

      assertThat(read.value().getClass().getClassLoader()).isSameAs(plugin);
      ArbitraryChanges.assertSame(new ChangeReader().read(read).get(0), note("é"));
    }
  }
}
