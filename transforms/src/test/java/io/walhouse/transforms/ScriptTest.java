package io.walhouse.transforms;

import static io.walhouse.transforms.MapperFixtures.COMMIT;
import static io.walhouse.transforms.MapperFixtures.DELETE;
import static io.walhouse.transforms.MapperFixtures.INSERT;
import static io.walhouse.transforms.MapperFixtures.USERS;
import static io.walhouse.transforms.MapperFixtures.insert;
import static io.walhouse.transforms.MapperFixtures.json;
import static io.walhouse.transforms.MapperFixtures.names;
import static io.walhouse.transforms.MapperFixtures.users;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.transforms.script.RoutedRow;
import io.walhouse.transforms.script.RowChange;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ScriptTest {
  private static boolean otherCodeRan;

  public static final class Scripts {
    public static List<RoutedRow> copy(RowChange change) {
      return List.of(new RoutedRow("db.copy", change.values(), change.key(), false));
    }

    public static List<RoutedRow> split(RowChange change) {
      Map<String, Object> id = Map.of("id", change.get("id"));
      return List.of(RoutedRow.to("log", id), RoutedRow.to("waiting", id, "id").asDelete());
    }

    public static List<RoutedRow> typo(RowChange change) {
      return List.of(RoutedRow.to("t", Map.of("a", change.get("nmae"))));
    }

    public static List<RoutedRow> keyless(RowChange change) {
      return List.of(RoutedRow.to("t", Map.of("a", 1), "id"));
    }

    public static List<RoutedRow> mixed(RowChange change) {
      return List.of(RoutedRow.to("t", Map.of("a", List.of(1, "x"))));
    }

    public static List<RoutedRow> nothing(RowChange change) {
      return null;
    }

    private Scripts() {}
  }

  public static final class NoScript {
    static {
      otherCodeRan = true;
    }

    public static List<String> run(RowChange change) {
      return List.of();
    }

    private NoScript() {}
  }

  private static String script(String module, String function) {
    return "'script': {'module': '%s', 'function': '%s'}".formatted(module, function);
  }

  private static Mapper scripted(String function) {
    return users(script(Scripts.class.getName(), function));
  }

  @Test
  void rowsGoWhereTheScriptSays() {
    List<Change> rows = scripted("split").map(INSERT);

    assertThat(rows).extracting(Change::op).containsExactly(Op.INSERT, Op.DELETE);
    assertThat(rows).extracting(Change::version).containsOnly(INSERT.version());
    assertThat(rows.get(0).shape().identity()).isEqualTo(RowIdentity.NONE);
    assertThat(rows.get(1).shape().route().table()).isEqualTo("waiting");
    assertThat(rows.get(1).shape().columns())
        .containsExactly(Column.of("id", DataType.of(ValueKind.INT64), false));
  }

  @Test
  void deletesAndControlEventsFollowTheRows() {
    Mapper mapper = scripted("copy");
    Change delete = mapper.map(DELETE).get(0);
    Route sweep = mapper.map(Change.control(USERS, Op.SWEEP, COMMIT, 0)).get(0).shape().route();

    assertThat(delete.op()).isEqualTo(Op.DELETE);
    assertThat(names(delete.shape())).containsExactly("id");
    assertThat(delete.shape().route().database()).isEqualTo("db");
    assertThat(sweep.scripted()).isTrue();
    assertThat(sweep.table()).isNull();
    assertThat(sweep.source()).isNotNull().isEqualTo(delete.shape().route().source());
  }

  static Stream<Arguments> values() {
    Verbatim nan = new Verbatim("NaN");
    return Stream.of(
        Arguments.of(DataType.of(ValueKind.INT16), (short) 1),
        Arguments.of(DataType.of(ValueKind.FLOAT32), nan),
        Arguments.of(DataType.of(ValueKind.FLOAT64), new Verbatim("-0")),
        Arguments.of(
            DataType.of(ValueKind.NUMERIC).toArray(), Arrays.asList(BigDecimal.TEN, null, nan)),
        Arguments.of(DataType.of(ValueKind.DATE), -1),
        Arguments.of(DataType.of(ValueKind.DATE), new Verbatim("infinity")),
        Arguments.of(DataType.of(ValueKind.TIME), 86_400_000_000L),
        Arguments.of(DataType.of(ValueKind.TIMESTAMP), -1L),
        Arguments.of(DataType.of(ValueKind.TIMESTAMPTZ), 1L),
        Arguments.of(DataType.of(ValueKind.UUID), new UUID(1, 2)),
        Arguments.of(DataType.of(ValueKind.BYTES), ByteSlice.of(new byte[] {-1})),
        Arguments.of(DataType.of(ValueKind.TEXT).toArray(), new Verbatim("{{a}}")));
  }

  @ParameterizedTest
  @MethodSource("values")
  void aValueThatIsPassedOnStaysTheSame(DataType type, Object value) {
    List<Column> columns = List.of(Column.of("v", type, true));
    Shape shape = new Shape(USERS.origin(), columns, List.of(), RowIdentity.NONE, Route.DEFAULT);
    Change copied = scripted("copy").map(insert(shape, value)).get(0);

    assertThat(copied.shape().columns()).isEqualTo(columns);
    assertThat(copied.after()).containsExactly(value);
  }

  @ParameterizedTest
  @CsvSource({
    "typo, users has no column nmae",
    "keyless, no value for its key",
    "mixed, a list of mixed types",
    "nothing, returned null"
  })
  void aScriptThatGoesWrongIsAProblem(String function, String message) {
    assertThatThrownBy(() -> scripted(function).map(INSERT))
        .isInstanceOf(ActionableException.class)
        .hasMessageContainingAll("entry 1 (users), script", function, message);
  }

  @Test
  void onlyScriptsCanBeNamed() {
    assertThatThrownBy(() -> users(script(NoScript.class.getName(), "run")))
        .hasMessageContaining("public static List<RoutedRow> run(RowChange change)");
    assertThatThrownBy(() -> users(script("MyApp.EventProcessor", "process")))
        .hasMessageContaining("holds the class MyApp.EventProcessor");
    assertThat(otherCodeRan).isFalse();
  }

  @Test
  void aScriptComesFromAJarAndTheCodeThatItCallsCountsInTheDigest(@TempDir Path folder)
      throws IOException {
    Mapper first = fromJar(folder.resolve("first"), "a");
    Mapper second = fromJar(folder.resolve("second"), "b");

    assertThat(first.map(INSERT).get(0).shape().route().table()).isEqualTo("a");
    assertThat(first.digest(MapperFixtures.USERS_TABLE))
        .isNotEqualTo(second.digest(MapperFixtures.USERS_TABLE))
        .isEqualTo(fromJar(folder.resolve("again"), "a").digest(MapperFixtures.USERS_TABLE));
  }

  private static Mapper fromJar(Path folder, String destination) throws IOException {
    Path source = Files.createDirectory(folder).resolve("Mine.java");
    Files.writeString(
        source,
        """
        import io.walhouse.transforms.script.*;
        public class Mine {
          public static java.util.List<RoutedRow> run(RowChange change) {
            return java.util.List.of(RoutedRow.to(Helper.table(), change.values()));
          }
        }
        class Helper {
          static String table() { return "%s"; }
        }"""
            .formatted(destination));
    run("javac", "-proc:none", "-nowarn", "-cp", "target/classes", source.toString());
    run(
        "jar",
        "cf",
        folder.resolve("mine.jar").toString(),
        "-C",
        folder.toString(),
        "Mine.class",
        "-C",
        folder.toString(),
        "Helper.class");
    String mapper = json("{'source_table': 'users', " + script("Mine", "run") + "}");
    return Mapper.load(Files.writeString(folder.resolve("mapper.json"), mapper), folder);
  }

  private static void run(String tool, String... arguments) {
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
        .isZero();
  }
}
