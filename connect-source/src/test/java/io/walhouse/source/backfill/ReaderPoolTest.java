package io.walhouse.source.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.CommitPosition;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.PublicationDryRun;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.SessionFactory;
import io.walhouse.source.replication.ReplicationSettings;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReaderPoolTest {
  @Test
  void anErrorEndsItsChunk() throws InterruptedException {
    Error error = new LinkageError("planted");
    SessionFactory broken =
        extra -> {
          throw error;
        };
    ChunkReader chunk = firstChunk();

    try (var canceller = new BlockingReadCanceller(broken);
        var readers = new ReaderPool(broken, canceller, 1)) {
      readers.start(chunk);

      assertThat(readers.take((int) Waits.PATIENCE.toMillis()))
          .isEqualTo(new ChunkDelivery.End(chunk, error));
      assertThat(readers.isBusy()).isFalse();
    }
  }

  private static ChunkReader firstChunk() {
    try (var postgres = PostgresServer.start();
        var database = postgres.createDatabase()) {
      database.execute("CREATE TABLE t (id int PRIMARY KEY)");
      ReplicationSettings settings =
          new SourceConfig(
                  Map.of(
                      "database.hostname",
                      postgres.host(),
                      "database.port",
                      String.valueOf(postgres.port()),
                      "database.user",
                      postgres.user(),
                      "database.password",
                      postgres.password(),
                      "database.dbname",
                      database.name(),
                      "topic.prefix",
                      "pg"))
              .replicationSettings();
      try (PostgresSession session = settings.sessions().open(Duration.ofMinutes(1))) {
        PublishedTable table =
            PublicationDryRun.of(session, settings.rules(), Map.of()).reading().tables().get(0);
        CapturedTable captured = new CapturedTable(table, null, settings.rules());
        BackfillJob job =
            ReplicationState.fresh("", 1, "")
                .jobs()
                .request(table.oid(), captured.fingerprint(), 0)
                .all()
                .get(0);
        return new ChunkReader(
            new TableBackfill(job, captured, session, null, null, null),
            job,
            List.of(),
            1,
            false,
            CommitPosition.unordered(0),
            new int[0]);
      }
    }
  }
}
