package io.walhouse.source.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Commit;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.capture.Capture;
import io.walhouse.source.catalog.Rehearsal;
import io.walhouse.source.catalog.Table;
import io.walhouse.source.pipeline.Setup;
import io.walhouse.source.postgres.Lookout;
import io.walhouse.source.postgres.Server;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Job;
import io.walhouse.source.state.State;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReadersTest {
  @Test
  void anErrorEndsItsChunk() throws InterruptedException {
    Error error = new LinkageError("planted");
    Server broken =
        extra -> {
          throw error;
        };
    Chunk chunk = firstChunk();

    try (var lookout = new Lookout(broken);
        var readers = new Readers(broken, lookout, 1)) {
      readers.start(chunk);

      assertThat(readers.take((int) Waits.PATIENCE.toMillis()))
          .isEqualTo(new Delivery.End(chunk, error));
      assertThat(readers.isBusy()).isFalse();
    }
  }

  private static Chunk firstChunk() {
    try (var postgres = PostgresServer.start();
        var database = postgres.createDatabase()) {
      database.execute("CREATE TABLE t (id int PRIMARY KEY)");
      Setup setup =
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
              .setup();
      try (Session session = setup.server().open(Duration.ofMinutes(1))) {
        Table table = Rehearsal.of(session, setup.rules(), Map.of()).reading().tables().get(0);
        Capture capture = new Capture(table, null, setup.rules());
        Job job =
            State.fresh("", 1, "").jobs().request(table.oid(), capture.print(), 0).all().get(0);
        return new Chunk(
            new Copy(job, capture, session, null, null, null),
            job,
            List.of(),
            1,
            false,
            Commit.unordered(0),
            new int[0]);
      }
    }
  }
}
