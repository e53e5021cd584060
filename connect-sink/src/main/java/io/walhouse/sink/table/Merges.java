package io.walhouse.sink.table;

import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Refusal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has ClickHouse merge a table's parts by the dozen, not in fives, while a large copy arrives. Each
 * row is then rewritten fewer times. The server goes on merging, so a copy that never ends does not
 * pile parts up without bound.
 */
final class Merges {
  static final String SETTING = "merge_selector_base";

  /** The odd value tells it from one that a user has chosen, also after a restart. */
  static final String DEFERRED = SETTING + " = 50.125";

  private static final Logger LOG = LoggerFactory.getLogger(Merges.class);
  private static final long LARGE_INSERT_BYTES = 4 << 20;

  private final ClickHouse server;
  private final Target target;

  /** A copy has begun, and its inserts have been small so far. */
  private boolean mayDefer;

  Merges(ClickHouse server, Target target) {
    this.server = server;
    this.target = target;
  }

  void copyBegins() {
    mayDefer = true;
  }

  void expect(long bytes) {
    if (mayDefer && bytes >= LARGE_INSERT_BYTES) {
      if (new Catalog(server).table(target).filter(Merges::isOursToTune).isPresent()) {
        alter("MODIFY SETTING " + DEFERRED);
      }
      mayDefer = false;
    }
  }

  private static boolean isOursToTune(Table table) {
    return table.isOurs()
        && !table.has(Table.Trait.REPLICATED)
        && !table.has(Table.Trait.MERGES_TUNED);
  }

  void copyEnds(Table table) {
    mayDefer = false;
    if (table.has(Table.Trait.MERGES_DEFERRED)) {
      alter("RESET SETTING " + SETTING);
    }
  }

  /**
   * An older server lacks the setting, and the user may lack the privilege. Neither harms a row.
   */
  private void alter(String command) {
    try {
      server.execute("ALTER TABLE " + target.quoted() + " " + command);
    } catch (Refusal e) {
      LOG.info("The merges of {} stay as they are. {}", target, e.what());
    }
  }
}
