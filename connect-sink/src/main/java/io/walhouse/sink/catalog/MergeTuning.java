package io.walhouse.sink.catalog;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has ClickHouse merge a table's parts by the dozen, not in fives, while a large copy arrives. Each
 * row is then rewritten fewer times. The server goes on merging, so a copy that never ends does not
 * pile parts up without bound.
 */
public final class MergeTuning {
  static final String SETTING = "merge_selector_base";

  /** The odd value tells it from one that a user has chosen, also after a restart. */
  static final String DEFERRED = SETTING + " = 50.125";

  private static final Logger LOG = LoggerFactory.getLogger(MergeTuning.class);
  private static final long LARGE_INSERT_BYTES = 4 << 20;

  private final ClickHouseClient server;
  private final ClickHouseTableName target;

  /** A copy has begun, and its inserts have been small so far. */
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
   * An older server lacks the setting, and the user may lack the privilege. Neither harms a row.
   */
  private void alter(String command) {
    try {
      server.execute("ALTER TABLE " + target.quoted() + " " + command);
    } catch (RequestRefusedException e) {
      LOG.info("The merges of {} stay as they are. {}", target, e.what());
    }
  }
}
