package io.walhouse.source.capture;

import static io.walhouse.source.SourceFixtures.column;
import static io.walhouse.source.SourceFixtures.table;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Verbatim;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.value.Tuple;
import io.walhouse.source.wal.RelationMessage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.postgresql.core.Oid;

class MissingValuesTest {
  private static final String UNCHANGED = "unchanged";
  private static final Attribute ID = column(1, "id");
  private static final Attribute SMALL = column(2, "small");
  private static final Attribute LARGE = column(3, "large");

  private final List<IncompleteRow> asked = new ArrayList<>();

  @Test
  void anUnchangedLargeValueHasTheRowReadAgainByItsKey() {
    Change change = update(null, tuple("7", "8", UNCHANGED));

    assertThat(asked)
        .singleElement()
        .satisfies(row -> assertThat(row.subject.evaluates()).isFalse());
    assertThat(asked.get(0).inputs).containsExactly("'7'");
    assertThat(change.logged()).containsExactly(7L, 8L, Verbatim.UNTOUCHED);
  }

  @Test
  void anOldRowThatHasTheValueSparesTheQuery() {
    Change change = update(tuple("7", "1", "9"), tuple("7", "8", UNCHANGED));

    assertThat(asked).isEmpty();
    assertThat(change.after()).containsExactly(7L, 8L, 9L);
  }

  @Test
  void aGeneratedValueIsComputedFromTheOperandsInTheWal() {
    update(null, tuple("7", "8", "9"), generated("small * 2"));

    assertThat(asked)
        .singleElement()
        .satisfies(row -> assertThat(row.subject.evaluates()).isTrue());
    assertThat(asked.get(0).inputs).containsExactly("'8'");
  }

  @Test
  void aGeneratedValueOfUntouchedOperandsIsUntouchedToo() {
    Change change = update(null, tuple("7", "8", UNCHANGED), generated("large * 2"));

    assertThat(asked).hasSize(1);
    assertThat(change.logged()).containsExactly(7L, 8L, Verbatim.UNTOUCHED, Verbatim.UNTOUCHED);
  }

  private Change update(Tuple before, Tuple after, Attribute... generated) {
    List<Attribute> logged = List.of(ID, SMALL, LARGE);
    var driver =
        CaptureDriver.following(
            table(
                1,
                "t",
                Stream.concat(logged.stream(), Stream.of(generated)).toArray(Attribute[]::new)));
    driver.resolver =
        (rows, unreadable) -> {
          asked.addAll(rows);
          rows.forEach(row -> row.outcome = IncompleteRow.Outcome.FILLED);
          return true;
        };
    var fields =
        logged.stream()
            .map(
                column ->
                    new RelationMessage.Field(
                        column.name(), column.typeOid(), -1, column.id() == 1))
            .toList();
    var mapper =
        new TupleMapper(
            driver.captured(1), new RelationMessage(1, before != null, fields), List.of());
    var change =
        new Change(
            driver.captured(1).shape(),
            Op.UPDATE,
            driver.stream.at(1),
            1,
            null,
            mapper.row(after, before));
    mapper.add(change, null, before, after, driver.buffer);
    return driver.release().get(0);
  }

  private static Attribute generated(String expression) {
    return new Attribute(
        4, "twice", Oid.INT8, -1, "", ID.type(), false, false, null, expression, true, 1);
  }

  private static Tuple tuple(String... values) {
    ByteBuffer message = ByteBuffer.allocate(100).putChar((char) values.length);
    for (String value : values) {
      if (value.equals(UNCHANGED)) {
        message.put((byte) 'u');
      } else {
        message.put((byte) 't').putInt(value.length()).put(value.getBytes(UTF_8));
      }
    }
    var tuple = new Tuple();
    tuple.readWal(message.flip());
    return tuple;
  }
}
