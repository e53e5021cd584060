package io.walhouse.source.state;

import static io.walhouse.source.SourceFixtures.captured;
import static io.walhouse.source.SourceFixtures.column;
import static io.walhouse.source.SourceFixtures.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.TableName;
import io.walhouse.contract.envelope.RecordLink;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class SourceOffsetTest {
  private static final ReplicationState FRESH = ReplicationState.fresh("system", 1, "boot");

  @Property(seed = "1", tries = 100)
  void anOffsetSurvivesBeingStored(
      @ForAll long lsn,
      @ForAll long micros,
      @ForAll @Size(max = 3) List<String> cursor,
      @ForAll @StringLength(min = 1, max = 20) String name) {
    TableFingerprint table =
        captured(table(1, "t", column(1, "id"), column(2, "c" + name))).fingerprint();
    var progress = new BackfillJob.Progress(lsn, cursor, null, 1, 2);
    ReplicationState state =
        FRESH
            .with(Map.of(1L, table), List.of(new TableName(name, name)))
            .with(
                FRESH
                    .jobs()
                    .request(1, table, 0)
                    .update(1, job -> job.with(job.status(), progress, name)));
    var links =
        new ProducedLinks(micros, Map.of(1L, new RecordLink.Position(micros, lsn)), List.of(name));
    SourceOffset offset =
        new SourceOffset(lsn, state).with(new ReferenceCommit(lsn, micros)).with(links);

    SourceOffset read = SourceOffset.read(new HashMap<>(offset), new SourceOffset(0, FRESH));

    assertThat(read.lsn()).isEqualTo(lsn);
    assertThat(read.state()).isEqualTo(state);
    assertThat(read.referenceCommit()).isEqualTo(new ReferenceCommit(lsn, micros));
    assertThat(read.links()).isEqualTo(links);
  }

  @Test
  void offsetsAreOrderedByEpochThenPositionThenRevision() {
    ReplicationState resync = FRESH.resync(0);
    List<SourceOffset> ascending =
        List.of(
            new SourceOffset(10, FRESH),
            new SourceOffset(10, FRESH.with(FRESH.jobs())),
            new SourceOffset(20, FRESH),
            new SourceOffset(15, resync),
            new SourceOffset(5, resync.with(resync.history().withoutResync())));

    for (int i = 0; i < ascending.size(); i++) {
      for (int j = 0; j < ascending.size(); j++) {
        assertThat(ascending.get(i).isAfter(ascending.get(j)))
            .as("%d after %d", i, j)
            .isEqualTo(i > j);
      }
    }
  }
}
