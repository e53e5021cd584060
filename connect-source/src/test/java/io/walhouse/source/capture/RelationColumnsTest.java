package io.walhouse.source.capture;

import static io.walhouse.source.SourceFixtures.column;
import static io.walhouse.source.SourceFixtures.part;
import static io.walhouse.source.SourceFixtures.table;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.ValueKind;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.wal.RelationMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.Test;
import org.postgresql.core.Oid;

class RelationColumnsTest {
  private static final List<String> NAMES = List.of("a", "b", "c", "d", "e", "f", "g", "h");

  /** Few names, so that they often pass between columns. */
  private static final int NAMES_IN_USE = 2;

  /**
   * The catalog is read after only some statements, and the stream is behind all of them. A name
   * may pass between columns unseen.
   */
  @Property(seed = "1", tries = 3000)
  void anyHistoryOfRenamesAddsAndDropsIsMatchedRightlyOrReadAgain(@ForAll Random random) {
    List<PublishedTable> history =
        new ArrayList<>(
            List.of(
                table(
                    1,
                    "t",
                    column(1, "id"),
                    random.nextBoolean() ? column(2, "a") : text(2, "a"),
                    column(3, "b"))));
    for (int statements = 1 + random.nextInt(5); statements > 0; statements--) {
      history.add(alter(history.get(history.size() - 1), random));
    }
    PublishedTable last = history.get(history.size() - 1);
    var driver = CaptureDriver.following(history.get(0));
    for (int i = 1; i < history.size(); i++) {
      if (i == history.size() - 1 || random.nextBoolean()) {
        driver.read(history.get(i));
      }
    }

    boolean backfilled = driver.activeJob(1).isPresent();
    Statistics.label("backfilled")
        .collect(backfilled)
        .coverage(seen -> seen.check(false).percentage(p -> p > 30));
    for (PublishedTable then : backfilled ? List.<PublishedTable>of() : history) {
      RelationColumns matched = match(driver, then);
      List<Integer> ids = then.attributes().stream().map(Attribute::id).toList();
      for (Attribute column : matched.isDoubtful() ? List.<Attribute>of() : last.attributes()) {
        int truth = ids.contains(column.id()) ? ids.indexOf(column.id()) : RelationColumns.ABSENT;
        assertThat(matched.of(column))
            .as("%s in %s of %s", column.name(), names(then), describe(history))
            .isIn(truth, RelationColumns.LACKING);
      }
    }
  }

  @Test
  void aRenamedColumnIsFoundUnderItsOldName() {
    PublishedTable before = table(1, "t", column(1, "id"), column(2, "a"), column(3, "b"));
    PublishedTable after = table(1, "t", column(1, "id"), column(3, "c"), column(4, "d"));
    var driver = CaptureDriver.following(before);
    driver.read(after);

    assertThat(after.attributes().stream().map(match(driver, before)::of))
        .containsExactly(0, 2, RelationColumns.ABSENT);
  }

  @Test
  void aColumnThatPassedThroughTheNameOfADroppedOneIsReadAgain() {
    PublishedTable before = table(1, "t", column(1, "id"), column(2, "a"), column(3, "b"));
    Attribute renamed = column(3, "c");
    var driver = CaptureDriver.following(before);
    driver.read(table(1, "t", column(1, "id"), renamed));

    assertThat(match(driver, table(1, "t", column(1, "id"), column(3, "a"))).of(renamed))
        .isEqualTo(RelationColumns.LACKING);
    assertThat(match(driver, before).of(renamed)).isEqualTo(2);
    assertThat(match(driver, before).isDoubtful()).isFalse();
  }

  @Test
  void typesTellADroppedAndAnAddedColumnFromRenamedOnes() {
    PublishedTable before = table(1, "t", column(1, "id"), text(2, "a"), column(3, "b"));
    var driver = CaptureDriver.following(before);
    driver.read(table(1, "t", column(1, "id"), column(3, "b"), column(4, "c")));

    assertThat(match(driver, before).isDoubtful()).isFalse();
    assertThat(
            match(driver, table(1, "t", column(1, "id"), column(3, "a"), column(4, "b")))
                .isDoubtful())
        .isTrue();
  }

  private static Attribute text(int id, String name) {
    return column(id, name, Oid.TEXT, ValueKind.TEXT, null);
  }

  private static RelationColumns match(CaptureDriver driver, PublishedTable then) {
    var fields =
        then.attributes().stream()
            .map(
                column ->
                    new RelationMessage.Field(
                        column.name(), column.typeOid(), -1, column.id() == 1))
            .toList();
    return new RelationColumns(
        driver.captured(1),
        new RelationMessage(1, false, fields),
        driver.stream.state().table(1).earlier());
  }

  private static PublishedTable alter(PublishedTable table, Random random) {
    List<Attribute> columns = new ArrayList<>(table.attributes());
    List<String> free = NAMES.stream().filter(name -> !names(table).contains(name)).toList();
    String name = free.get(random.nextInt(Math.min(NAMES_IN_USE, free.size())));
    int last = table.lastAttribute();
    int index = random.nextInt(columns.size());
    if (index == 0) {
      columns.add(random.nextBoolean() ? column(++last, name) : text(++last, name));
    } else if (random.nextBoolean()) {
      columns.remove(index);
    } else {
      Attribute old = columns.get(index);
      columns.set(index, old.typeOid() == Oid.TEXT ? text(old.id(), name) : column(old.id(), name));
    }
    return table(1, "t", columns, last, part(1, 1));
  }

  private static List<String> names(PublishedTable table) {
    return table.attributes().stream().map(Attribute::name).toList();
  }

  private static List<String> describe(List<PublishedTable> history) {
    return history.stream()
        .map(
            table ->
                table.attributes().stream()
                    .map(column -> column.name() + column.id())
                    .collect(joining(" ")))
        .toList();
  }
}
