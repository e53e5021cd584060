package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code walhouse remove}, and the start that follows it. */
@Tag("long")
class RemoveIT extends BehaviourTestBase {

  @TempDir Path directory;

  @Test
  void dropsTheSlotOurPublicationAndTheOffsetButNoRows() throws IOException {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)");
    startAndAwait("t");

    assertThat(pipeline.succeed("remove"))
        .contains(
            "(in use,", "Publication " + pg.name() + " would be dropped", "Nothing was changed");
    assertThat(slotsAndPublications()).isEqualTo("1 1");

    if (host == HostKind.STANDALONE) {
      pipeline.stop();
    }
    assertThat(pipeline.succeed("remove", "--yes"))
        .contains("The offset was dropped")
        .doesNotContain("resyncs");
    assertThat(slotsAndPublications()).isEqualTo("0 0");
    Comparison.ofTable(pg, ch, "t").assertEqual();

    pg.execute(
        "DELETE FROM t WHERE id = 1; UPDATE t SET v = 1; ALTER TABLE t ADD w int DEFAULT 5",
        "CREATE PUBLICATION " + pg.name() + " FOR TABLE t");
    startAndAwait("t");

    // After a resync, ClickHouse has rows that outrank those of a plain first start.
    if (host == HostKind.STANDALONE) {
      pipeline.stop();
    }
    pipeline.succeed("resync");
    pg.execute("UPDATE t SET v = 2");
    if (host == HostKind.STANDALONE) {
      pipeline.start();
    }
    awaitEqual("t");
    assertThat(removeForGood()).contains("Walhouse did not create it", "count of resyncs stays");
    assertThat(slotsAndPublications()).isEqualTo("0 1");

    pg.execute("DELETE FROM t WHERE id = 2; UPDATE t SET v = 3");
    startAndAwait("t");
  }

  /** Under Connect, the connector has been deleted first. */
  private String removeForGood() throws IOException {
    if (!(pipeline instanceof ConnectPipeline connect)) {
      pipeline.stop();
      return pipeline.succeed("remove", "--yes");
    }
    connect.deleteSource();
    Path file = directory.resolve("source.json");
    new ObjectMapper().writeValue(file.toFile(), settings.sourceSettings());
    String output = pipeline.succeed("remove", "--yes", "--config", file.toString());
    assertThat(SharedCluster.worker().rest().get("/connectors").toString())
        .doesNotContain(connect.source());
    return output;
  }

  private String slotsAndPublications() {
    return pg.query(
            "SELECT (SELECT count(*) FROM pg_replication_slots WHERE database = current_database()) || ' ' || count(*) FROM pg_publication")
        .get(0)
        .get(0);
  }
}
