package io.walhouse.standalone.state;

import io.walhouse.source.state.ReplicationState;
import java.util.function.UnaryOperator;

/** The stored state of a Postgres source, wherever it runs. */
public interface StateAccess {

  /** That of its connector. */
  String name();

  /** What is durable now. */
  ReplicationState read() throws InterruptedException;

  /** Returns the changed state, once it is durable. */
  ReplicationState change(UnaryOperator<ReplicationState> change) throws InterruptedException;
}
