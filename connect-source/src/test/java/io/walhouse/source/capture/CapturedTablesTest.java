package io.walhouse.source.capture;

import static io.walhouse.source.SourceFixtures.column;
import static io.walhouse.source.SourceFixtures.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.ShapeRevision;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.postgres.WalGapException;
import io.walhouse.source.state.BackfillJob;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CapturedTablesTest {
  private static final PublishedTable T = table(1, "t", column(1, "id"));

  @Test
  void aNewTableBeginsWithABackfillUnlessItsRowsAreSkipped() {
    for (boolean backfill : List.of(true, false)) {
      var driver = new CaptureDriver(backfill);
      driver.read(T);

      assertThat(driver.activeJob(1).isPresent()).isEqualTo(backfill);
      assertThat(driver.release()).extracting(Change::op).containsExactly(Op.BEGIN);
    }
  }

  @Test
  void anUnchangedTableSendsNothingAndKeepsItsShape() {
    var driver = CaptureDriver.following(T);
    CapturedTable before = driver.captured(1);
    driver.read(T);

    assertThat(driver.release()).isEmpty();
    assertThat(driver.captured(1)).isSameAs(before);
  }

  @Test
  void aNewShapeHasALaterRevisionAndTheOldLayoutStaysUntilTheStreamPassesIt() {
    var driver = CaptureDriver.following(T);
    ShapeRevision before = driver.captured(1).shape().revision();
    driver.read(table(1, "t", column(1, "id"), column(2, "v")));

    assertThat(driver.release()).extracting(Change::op).containsExactly(Op.SHAPE);
    assertThat(before.isBefore(driver.captured(1).shape().revision())).isTrue();
    assertThat(driver.stream.state().table(1).earlier()).hasSize(1);
    driver.catchUp();
    assertThat(driver.stream.state().table(1).earlier()).isEmpty();
  }

  @Test
  void aDroppedTableSendsItsLastChangesFirstAndIsBackfilledIfItReturns() {
    var driver = CaptureDriver.following(T);
    driver.read();
    assertThat(driver.tables.containing(1)).hasSize(1);
    assertThat(driver.release()).isEmpty();

    driver.catchUp();
    assertThat(driver.tables.containing(1)).isEmpty();
    assertThat(driver.release()).extracting(Change::op).containsExactly(Op.DROP);

    driver.read(table(2, "t", column(1, "id")));
    assertThat(driver.activeJob(2)).isPresent();
  }

  @Test
  void aRenameEndsTheOldTopicBeforeTheNewOneBegins() {
    var driver = CaptureDriver.following(T);
    driver.read(table(1, "u", column(1, "id")));

    assertThat(driver.release())
        .extracting(change -> change.op() + " " + change.shape().origin().table().name())
        .containsExactly("RENAME t", "BEGIN u", "SHAPE u");
  }

  @Test
  void aResyncBackfillsEveryTableOnce() {
    var driver = CaptureDriver.following(T);
    driver.stream.set(driver.stream.state().resync(0));
    driver.read(table(1, "t", column(1, "id"), column(2, "v")));

    assertThat(driver.activeJob(1).orElseThrow().required()).isTrue();
    assertThat(driver.stream.state().history().resync()).isFalse();
  }

  @Test
  void aReplacedPublicationIsAGap() {
    var driver = CaptureDriver.following(T);
    driver.catchUp();
    driver.publication++;

    assertThatThrownBy(() -> driver.read(T)).isInstanceOf(WalGapException.class);
  }

  @Test
  void anUnreadableChangeRestartsOnlyABackfillThatBeganBeforeIt() {
    var driver = CaptureDriver.following(T);
    driver.backfills.requireAfter(driver.captured(1), 50, "test");
    driver.stream.update(
        1, job -> job.with(BackfillJob.Status.RUNNING, new BackfillJob.Progress(100, 0, 0), null));

    driver.backfills.requireAfter(driver.captured(1), 99, "test");
    assertThat(driver.activeJob(1).orElseThrow().attempt()).isEqualTo(1);
    driver.backfills.requireAfter(driver.captured(1), 100, "test");
    assertThat(driver.activeJob(1).orElseThrow().attempt()).isEqualTo(2);
  }

  @Test
  void aJobDoesNotRunWhileItsTableWaitsToBePublished() {
    var driver = CaptureDriver.following(T);
    driver.backfills.await(Map.of(1L, new CatalogWatcher.Unpublished(T.name(), "locked")));
    BackfillJob waiting = driver.activeJob(1).orElseThrow();
    assertThat(waiting.error()).isEqualTo("locked");
    assertThat(driver.backfills.mayRun(waiting)).isFalse();

    driver.backfills.await(Map.of());
    assertThat(driver.stream.state().jobs().all())
        .extracting(BackfillJob::status)
        .containsExactly(BackfillJob.Status.COMPLETED);
  }
}
