package io.walhouse.bench.pipeline;

import io.walhouse.testkit.ChildProcess;
import java.util.List;

/** A running pipeline that is one process. */
record RunningProcess(ChildProcess process) implements RunningPipeline {
  @Override
  public void check() {
    process.assertAlive();
  }

  @Override
  public List<Long> processes() {
    return List.of(process.pid());
  }

  @Override
  public void finish() {
    process.terminate();
  }

  @Override
  public void close() {
    process.close();
  }
}
