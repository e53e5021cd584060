package io.walhouse.source.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.contract.text.ValueDecoder;
import io.walhouse.source.DamagedBytes;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.jspecify.annotations.Nullable;

/** The decoders against a slow reading by regular expressions and the JDK's parsers. */
class ValueDecoderTest {
  private static final String PLAIN = "-?\\d+(\\.\\d+)?";
  private static final String DATE = "(?!0000)\\d{4}-\\d\\d-\\d\\d";
  private static final String TIME = "\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?";
  private static final String SPECIAL = "NaN|-?Infinity";
  private static final String FAR = "-?infinity|\\d{5,}-\\d\\d-\\d\\d( [\\d:.+]+)?|\\d{4,}-.* BC";
  private static final String ITEM = "\"((?:[^\"\\\\]|\\\\.)*)\"|[^,\"\\\\{}]+";

  private record Family(
      ValueDecoder decoder,
      String grammar,
      String verbatim,
      Function<Random, String> writer,
      Function<String, Object> reader) {
    Object read(String text) {
      if (!verbatim.isEmpty() && text.matches("(?s)" + verbatim)) {
        return new Verbatim(new String(text.getBytes(ISO_8859_1), UTF_8));
      }
      if (!text.matches("(?s)" + grammar)) {
        throw new IllegalArgumentException(text);
      }
      return reader.apply(text);
    }
  }

  private static final List<Family> FAMILIES =
      List.of(
          new Family(
              of(ValueKind.BOOLEAN), "[tf]", "", r -> r.nextBoolean() ? "t" : "f", "t"::equals),
          new Family(
              of(ValueKind.INT16), "-?\\d+", "", r -> "" + (short) r.nextInt(), Short::valueOf),
          new Family(of(ValueKind.INT32), "-?\\d+", "", r -> "" + r.nextInt(), Integer::valueOf),
          new Family(
              of(ValueKind.INT64),
              "-?\\d+",
              "",
              r -> "" + (r.nextLong() >> r.nextInt(12)),
              Long::valueOf),
          new Family(
              of(ValueKind.FLOAT64),
              PLAIN + "(e[+-]\\d+)?",
              SPECIAL + "|-0",
              r ->
                  String.format(
                      Locale.ROOT,
                      "%.17g",
                      r.nextBoolean() ? r.nextDouble() : Double.longBitsToDouble(r.nextLong())),
              ValueDecoderTest::finite),
          new Family(
              of(ValueKind.NUMERIC),
              PLAIN,
              SPECIAL,
              r -> r.nextInt(9) == 0 ? "NaN" : number(r, r.nextInt(20)),
              BigDecimal::new),
          new Family(
              ValueDecoder.of(DataType.decimal(40, 3), false, ','),
              PLAIN,
              SPECIAL,
              r -> number(r, 3),
              text -> new BigDecimal(text).setScale(3, RoundingMode.UNNECESSARY)),
          new Family(
              ValueDecoder.of(DataType.decimal(19, 2), true, ','),
              "-?\\$\\d{1,3}(,\\d{3})*\\.\\d\\d",
              "",
              r ->
                  String.format(
                      Locale.US,
                      "-$%,.2f",
                      BigDecimal.valueOf(r.nextLong() >>> (1 + r.nextInt(60)), 2)),
              text -> new BigDecimal(text.replaceAll("[$,]", ""))),
          new Family(
              of(ValueKind.DATE),
              DATE,
              FAR,
              r -> r.nextInt(9) == 0 ? "infinity" : date(r) + (r.nextInt(9) == 0 ? " BC" : ""),
              text -> (int) LocalDate.parse(text).toEpochDay()),
          new Family(
              of(ValueKind.TIME), TIME, "", ValueDecoderTest::time, ValueDecoderTest::micros),
          new Family(
              of(ValueKind.TIMESTAMP),
              DATE + " " + TIME,
              FAR,
              r -> date(r) + " " + time(r),
              ValueDecoderTest::timestamp),
          new Family(
              of(ValueKind.TIMESTAMPTZ),
              DATE + " " + TIME + "\\+00",
              FAR,
              r -> date(r) + " " + time(r) + "+00",
              text -> timestamp(text.replace("+00", ""))),
          new Family(
              of(ValueKind.UUID),
              "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}",
              "",
              r -> new UUID(r.nextLong(), r.nextLong()).toString(),
              UUID::fromString),
          new Family(
              of(ValueKind.BYTES),
              "\\\\x.*",
              "",
              r -> "\\x" + HexFormat.of().formatHex(text(r).getBytes(ISO_8859_1)),
              text -> ByteSlice.of(HexFormat.of().parseHex(text.substring(2)))),
          new Family(
              ValueDecoder.of(DataType.of(ValueKind.TEXT).toArray(), false, ','),
              "\\{((%1$s)(,(%1$s))*)?}".formatted(ITEM),
              "(\\[|\\{\\{).*}",
              ValueDecoderTest::array,
              ValueDecoderTest::items));

  private static ValueDecoder of(ValueKind kind) {
    return ValueDecoder.of(DataType.of(kind), false, ',');
  }

  private static String number(Random random, int scale) {
    BigDecimal number = new BigDecimal(new BigInteger(random.nextInt(90), random), scale);
    return (random.nextBoolean() ? number : number.negate()).toPlainString();
  }

  private static Double finite(String text) {
    return Optional.of(Double.valueOf(text)).filter(Double::isFinite).orElseThrow();
  }

  private static String date(Random random) {
    return LocalDate.of(1, 1, 1).plusDays(random.nextInt(3_652_059)).toString();
  }

  private static String time(Random random) {
    String fraction = ("." + (1_000_000 + random.nextInt(1_000_000))).replaceFirst("1", "");
    return String.format(Locale.ROOT, "%tT", LocalTime.ofSecondOfDay(random.nextInt(86_400)))
        + fraction.substring(0, random.nextInt(8)).replaceFirst("\\.?0*$", "");
  }

  private static long micros(String time) {
    return time.matches("24:00:00(\\.0+)?")
        ? 86_400_000_000L
        : LocalTime.parse(time).toNanoOfDay() / 1000;
  }

  private static long timestamp(String text) {
    return LocalDate.parse(text.substring(0, 10)).toEpochDay() * 86_400_000_000L
        + micros(text.substring(11));
  }

  private static String text(Random random) {
    String letters = "abN\\\"{}, \t\n\r\b\f\013é";
    return random
        .ints(random.nextInt(12), 0, letters.length())
        .mapToObj(i -> letters.substring(i, i + 1))
        .collect(joining());
  }

  private static String array(Random random) {
    return Stream.generate(
            () ->
                List.of("NULL", "word", '"' + text(random).replaceAll("[\"\\\\]", "\\\\$0") + '"')
                    .get(random.nextInt(3)))
        .limit(random.nextInt(4))
        .collect(joining(",", "{", "}"));
  }

  private static List<@Nullable ByteSlice> items(String array) {
    List<@Nullable ByteSlice> items = new ArrayList<>();
    for (Matcher item = Pattern.compile(ITEM, Pattern.DOTALL).matcher(array); item.find(); ) {
      String text =
          item.group(1) == null ? item.group() : item.group(1).replaceAll("(?s)\\\\(.)", "$1");
      items.add(item.group().equals("NULL") ? null : ByteSlice.of(text.getBytes(ISO_8859_1)));
    }
    return items;
  }

  /** A value lies between others, whose bytes must not be read. */
  private static Object decode(Family family, String text) {
    return family.decoder.decode(("{1" + text + "1}").getBytes(ISO_8859_1), 2, 2 + text.length());
  }

  private static Optional<Object> attempt(Callable<Object> reading) throws Exception {
    try {
      return Optional.of(reading.call());
    } catch (RuntimeException e) {
      return Optional.empty();
    }
  }

  @Property(seed = "1", tries = 1000)
  void aValueIsReadExactlyAndAGarbledOneIsAnErrorOrWhatItSpells(@ForAll long seed)
      throws Exception {
    Random random = new Random(seed);
    for (Family family : FAMILIES) {
      String text = family.writer.apply(random);
      assertThat(decode(family, text)).as(text).isEqualTo(family.read(text));
      for (int i = 0; i < 5; i++) {
        String garbled =
            new String(DamagedBytes.to(text.getBytes(ISO_8859_1), random.nextLong()), ISO_8859_1);
        assertThat(attempt(() -> decode(family, garbled)))
            .as(garbled)
            .isIn(Optional.empty(), attempt(() -> family.read(garbled)));
      }
    }
  }

  @Property(seed = "2", tries = 5000)
  void aRowIsReadExactlyAndAGarbledOneIsAnErrorOrWhatItSpells(@ForAll long seed) throws Exception {
    Random random = new Random(seed);
    int columns = 1 + random.nextInt(20);
    List<String> values =
        Stream.generate(() -> random.nextInt(5) == 0 ? null : text(random)).limit(columns).toList();
    byte[] message = dataRow(values);
    assertThat(read(message, columns)).isEqualTo(values);

    byte[] garbled = DamagedBytes.to(message, random.nextLong());
    assertThat(attempt(() -> ByteSlice.of(dataRow(read(garbled, columns)))))
        .isIn(Optional.empty(), Optional.of(ByteSlice.of(garbled)));
  }

  private static List<String> read(byte[] message, int columns) {
    Tuple tuple = new Tuple();
    tuple.readRow(ByteSlice.of(message), columns);
    ValueDecoder raw = (text, from, to) -> new String(text, from, to - from, ISO_8859_1);
    return IntStream.range(0, columns).mapToObj(i -> (String) tuple.decode(i, raw)).toList();
  }

  private static byte[] dataRow(List<String> values) throws IOException {
    var bytes = new ByteArrayOutputStream();
    var out = new DataOutputStream(bytes);
    out.writeShort(values.size());
    for (String value : values) {
      out.writeInt(value == null ? -1 : value.length());
      out.writeBytes(value == null ? "" : value);
    }
    return bytes.toByteArray();
  }
}
