package io.walhouse.standalone.control;

import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.StateReport;

/** Reads a Postgres source's state and sends it commands, wherever it runs. */
public interface SourceControl {

  /** The name of its connector. */
  String name();

  /** The state that is durable now. */
  StateReport read() throws InterruptedException;

  /** Returns the state just after the command, once that is durable. */
  StateReport apply(SourceCommand command) throws InterruptedException;
}
