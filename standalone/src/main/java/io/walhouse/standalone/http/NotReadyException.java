package io.walhouse.standalone.http;

import io.walhouse.contract.ActionableException;

/** The server runs, but cannot serve the request yet. */
public final class NotReadyException extends ActionableException {
  private static final long serialVersionUID = 1;

  NotReadyException(ActionableException refusal) {
    super(refusal.what(), refusal.fix());
  }
}
