package io.walhouse.sink.catalog;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has ClickHouse merge more parts at a time while a large backfill arrives, so that each row is
 * rewritten fewer times. Merges do not stop, so parts cannot pile up if the backfill never ends.
 */
public final class MergeTuning {
  static final String SETTING = "merge_selector_base";

  /** An unusual value, so that it can be told from a user's own setting, also after a restart. */
  static final String DEFERRED = SETTING + " = 50.125";

  private static final Logger LOG = LoggerFactory.getLogger(MergeTuning.class);
  private static final long LARGE_INSERT_BYTES = 4 << 20;

  private final ClickHouseClient server;
  private final ClickHouseTableName target;

  /** A backfill has begun, and its inserts have been small so far. */
  private boolean mayDefer;

  public MergeTuning(ClickHouseClient server, ClickHouseTableName target) {
    this.server = server;
    this.target = target;
  }

  public void backfillBegins() {
    mayDefer = true;
  }

  public void expect(long bytes) {
    if (mayDefer && bytes >= LARGE_INSERT_BYTES) {
      if (new ClickHouseCatalog(server)
          .table(target)
          .filter(MergeTuning::isOursToTune)
          .isPresent()) {
        alter("MODIFY SETTING " + DEFERRED);
      }
      mayDefer = false;
    }
  }

  private static boolean isOursToTune(ClickHouseTable table) {
    return table.isOurs()
        && !table.has(ClickHouseTable.Trait.REPLICATED)
        && !table.has(ClickHouseTable.Trait.MERGES_TUNED);
  }

  public void backfillEnds(ClickHouseTable table) {
    mayDefer = false;
    if (table.has(ClickHouseTable.Trait.MERGES_DEFERRED)) {
      alter("RESET SETTING " + SETTING);
    }
  }

  /**
   * Ignores a refusal: an older server lacks the setting, and the user may lack the privilege. No
   * row depends on it.
   */
  private void alter(String command) {
    try {
      server.execute("ALTER TABLE " + target.quoted() + " " + command);
    } catch (RequestRefusedException e) {
      LOG.info("The merges of {} stay as they are. {}", target, e.what());
    }
  }
}
