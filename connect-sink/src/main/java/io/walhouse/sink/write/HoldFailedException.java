package io.walhouse.sink.write;

import io.walhouse.contract.ActionableException;
import io.walhouse.sink.client.RequestRefusedException;
import org.jspecify.annotations.Nullable;

/** A table had to be held, but ClickHouse refused to store the hold or its backlog. */
final class HoldFailedException extends ActionableException {
  private static final long serialVersionUID = 1;

  HoldFailedException(
      String what, String fix, @Nullable String row, RequestRefusedException cause) {
    super(
        what + " Walhouse cannot hold this table alone. " + cause.what(),
        cause.fix() + " For the table itself: " + fix,
        row,
        cause);
  }
}
