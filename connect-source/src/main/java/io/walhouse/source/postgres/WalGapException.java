package io.walhouse.source.postgres;

import io.walhouse.contract.ActionableException;

/**
 * The stream cannot continue from its position, and only a resync makes ClickHouse correct again.
 */
public final class WalGapException extends ActionableException {
  private static final long serialVersionUID = 1;

  public WalGapException(String cause) {
    super(
        "Changes may have been missed: " + cause + ".",
        "Stop Walhouse and run `walhouse resync` (for a Connect cluster, with --connect URL), which copies every table again.");
  }
}
