package io.walhouse.sink.table;

import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Refusal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has ClickHouse merge a table's parts by the dozen, not in fives, while a large copy arrives. Each
 * row is then rewritten fewer times. The server still merges more eagerly as parts add up, so a
 * copy that never ends leaves no more than some fifty.
 */
record Merges(ClickHouse server, Target target) {
  private static final Logger LOG = LoggerFactory.getLogger(Merges.class);
  private static final String SETTING = "merge_selector_base";

  /** The odd value tells it from one that a user has chosen, also after a restart. */
  private static final String DEFERRED = SETTING + " = 50.125";

  void defer() {
    if (!definition().contains(SETTING)) {
      alter("MODIFY SETTING " + DEFERRED);
    }
  }

  void resume() {
    if (definition().contains(DEFERRED)) {
      alter("RESET SETTING " + SETTING);
    }
  }

  private String definition() {
    return new Catalog(server).entry(target).map(Catalog.Entry::definition).orElse("");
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
