package io.walhouse.diagnostics.visibility;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;

/** A wait cannot end, because one of its tables is held. */
public final class HeldTableException extends ActionableException {

  private static final long serialVersionUID = 1;

  public HeldTableException(TableHold hold) {
    super(hold.toError().what(), hold.fix(), hold.row(), null);
  }
}
