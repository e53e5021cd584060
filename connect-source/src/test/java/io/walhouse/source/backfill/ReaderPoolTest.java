package io.walhouse.source.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.CommitPosition;
import io.walhouse.source.SourceFixtures;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.SessionFactory;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.testkit.Waits;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReaderPoolTest {
  @Test
  void anErrorEndsItsChunk() throws InterruptedException {
    Error error = new LinkageError("planted");
    SessionFactory broken =
        extra -> {
          throw error;
        };
    BackfillChunk chunk = firstChunk();

    try (var canceller = new BlockingReadCanceller(broken);
        var readers = new ReaderPool(broken, canceller, 1)) {
      readers.start(chunk);

      assertThat(readers.take((int) Waits.PATIENCE.toMillis()))
          .isEqualTo(new ChunkDelivery.End(chunk, error));
      assertThat(readers.isBusy()).isFalse();
    }
  }

  private static BackfillChunk firstChunk() {
    CapturedTable captured =
        SourceFixtures.captured(SourceFixtures.table(1, "t", SourceFixtures.column(1, "id")));
    BackfillJob job =
        ReplicationState.fresh("", 1, "").jobs().request(1, captured.fingerprint(), 0).all().get(0);
    return new BackfillChunk(
        new TableBackfill(job, captured, null, null, null),
        job,
        List.of(),
        1,
        false,
        CommitPosition.unordered(0),
        new int[0]);
  }
}
