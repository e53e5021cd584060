package io.walhouse.standalone.http;

import io.walhouse.contract.Problem;

/** The server runs, but cannot serve the request yet. */
public final class NotReady extends Problem {
  private static final long serialVersionUID = 1;

  NotReady(Problem refusal) {
    super(refusal.what(), refusal.cure());
  }
}
