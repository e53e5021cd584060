package io.walhouse.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.value.Tuple;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RowStreamTest {
  private static final PostgresServer SERVER = PostgresServer.start();
  private static final PostgresDatabase DATABASE = SERVER.createDatabase();
  private final PostgresSession session =
      PostgresSession.open(extra -> DATABASE.connect(), Map.of());

  @AfterEach
  void disconnect() {
    session.abort();
  }

  @AfterAll
  static void stop() {
    SERVER.close();
  }

  private static String text(ByteSlice row) {
    Tuple tuple = new Tuple();
    tuple.readRow(row, 1);
    return tuple.text(0);
  }

  @Test
  void givesEachValueAsItIsAndPassesOverNotices() {
    session.execute(
        "CREATE FUNCTION noisy(t text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'x'; RETURN t; END $$");
    RowStream rows =
        session.stream(
            "SELECT noisy(unnest(ARRAY['', NULL, E'\\\\N\\t\\nü', repeat('ab', 500000)]))");

    assertThat(Stream.generate(rows::next).takeWhile(Objects::nonNull).map(RowStreamTest::text))
        .containsExactly("", null, "\\N\t\nü", "ab".repeat(500_000));
    assertThat(session.text("SELECT 'next'")).isEqualTo("next");
  }

  @Test
  void rowsOfEverySizeStayWholeWhileLaterOnesAreRead() {
    int[] lengths = new Random(7).ints(3000, 0, 1 << 20).map(n -> n >> (n % 16 + 1)).toArray();
    RowStream stream =
        session.stream(
            "SELECT repeat((n %% 10)::text, n) FROM unnest(ARRAY%s) n"
                .formatted(Arrays.toString(lengths)));

    List<ByteSlice> rows = Stream.generate(stream::next).takeWhile(Objects::nonNull).toList();

    assertThat(rows).hasSameSizeAs(lengths);
    for (int i = 0; i < lengths.length; i++) {
      assertThat(text(rows.get(i))).isEqualTo(String.valueOf(lengths[i] % 10).repeat(lengths[i]));
    }
  }

  @Test
  void anErrorAfterSomeRowsIsNoEndAndLeavesTheSessionUsable() {
    RowStream rows = session.stream("SELECT 6 / n FROM unnest(ARRAY[2, 0, 3]) n");

    assertThat(text(rows.next())).isEqualTo("3");
    assertThatThrownBy(rows::next)
        .isInstanceOfSatisfying(PostgresException.class, e -> assertThat(e.isBadValue()).isTrue());
    assertThat(session.text("SELECT 'next'")).isEqualTo("next");
  }

  @Test
  void aLostConnectionIsNoEndAndPasses() {
    RowStream killed =
        session.stream("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)");
    assertThatThrownBy(killed::next)
        .isInstanceOfSatisfying(PostgresException.class, e -> assertThat(e.is("57P01")).isTrue());

    PostgresSession other = PostgresSession.open(extra -> DATABASE.connect(), Map.of());
    RowStream cut = other.stream("SELECT generate_series(1, 1e9::int)");
    other.abort();
    assertThatThrownBy(cut::next)
        .isInstanceOfSatisfying(PostgresException.class, e -> assertThat(e.isTransient()).isTrue());
  }
}
