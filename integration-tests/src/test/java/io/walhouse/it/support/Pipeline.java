package io.walhouse.it.support;

import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.WalhouseProcess;

/** A source and a sink under some {@link Host}. It is created stopped. */
public interface Pipeline extends AutoCloseable {

  /** Starts it with the settings as they are now, and returns at once. Also after a failure. */
  void launch();

  /** Starts it, and waits until changes are being streamed. */
  void start();

  /** An orderly stop. */
  void stop();

  /** Waits until it has stopped by itself, and returns what it told the operator. */
  String awaitFailure();

  /** Fails at once, with the pipeline's own message, if the pipeline does. */
  void awaitEqual(Comparison comparison);

  /** Runs a command such as {@code backfill} or {@code resync} against this pipeline. */
  WalhouseProcess command(String... arguments);

  @Override
  void close();
}
