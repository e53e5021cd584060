package io.walhouse.standalone.wait;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.diagnostics.visibility.HeldTableException;
import io.walhouse.diagnostics.visibility.VisibilityWait;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.api.TableReport;
import io.walhouse.standalone.control.TableChoice;
import io.walhouse.standalone.deployment.Deployment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Waits until ClickHouse shows everything that some sources had committed before the call. */
public final class PipelineWait {

  public static final int DEFAULT_SECONDS = 600;

  private static final Polling POLLING = Polling.every(Duration.ofMillis(100));

  /** How a wait can end other than well. */
  public enum Failure {
    UNKNOWN_TABLE,
    HELD,
    TIMEOUT
  }

  /** A wait has ended, and the commits may not be visible. */
  public static final class NotVisibleException extends ActionableException {
    private static final long serialVersionUID = 1;

    private final Failure failure;

    NotVisibleException(Failure failure, ActionableException problem) {
      super(problem.what(), problem.fix(), problem.row(), null);
      this.failure = failure;
    }

    public Failure failure() {
      return failure;
    }
  }

  private final List<Deployment> sources;
  private final List<String> names;
  private volatile String status = "A server does not answer.";

  private PipelineWait(List<Deployment> sources, List<String> names) {
    this.sources = sources;
    this.names = names;
  }

  /**
   * Without names, it waits for every table. Returns how many there were, and closes the sources.
   * The wait has a thread of its own, so that the timeout also holds while a server hangs.
   */
  public static int run(List<Deployment> sources, List<String> names, Duration timeout)
      throws InterruptedException {
    PipelineWait wait = new PipelineWait(sources, names);
    FutureTask<Integer> task = new FutureTask<>(wait::awaitAndClose);
    DaemonThreads.named("walhouse-wait").newThread(task).start();
    try {
      return task.get(timeout.toSeconds(), TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      throw new NotVisibleException(
          Failure.TIMEOUT,
          new ActionableException(
              "Not everything is visible after " + timeout.toSeconds() + " s. " + wait.status,
              "See `walhouse status`, or wait again with a longer timeout."));
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e);
    } finally {
      task.cancel(true);
    }
  }

  private int awaitAndClose() throws InterruptedException {
    try {
      return await();
    } catch (HeldTableException e) {
      throw new NotVisibleException(Failure.HELD, e);
    } finally {
      sources.forEach(Deployment::close);
    }
  }

  private int await() throws InterruptedException {
    List<VisibilityWait> waits = new ArrayList<>();
    for (Deployment source : sources) {
      String subject = sources.size() > 1 ? "Source " + source.name() + ": " : "";
      waits.add(new VisibilityWait(source, text -> status = subject + text));
    }
    List<StateReport> states = new ArrayList<>();
    for (VisibilityWait wait : waits) {
      states.add(wait.awaitSource());
    }
    TableChoice choice = choose(states);
    List<Polling.Probe<Boolean>> probes = new ArrayList<>();
    int count = 0;
    for (int i = 0; i < waits.size(); i++) {
      StateReport state = states.get(i);
      List<TableReport> tables =
          names.isEmpty()
              ? state.tables()
              : choice.of(i).stream().map(state::named).distinct().toList();
      probes.add(waits.get(i).of(tables));
      count += tables.size();
    }
    // Each source is asked in every round, so that a hold in one does not wait for a copy in
    // another.
    POLLING.until(
        () -> {
          boolean visible = true;
          for (Polling.Probe<Boolean> probe : probes) {
            visible &= probe.ask();
          }
          return visible;
        });
    return count;
  }

  /** A table that the source has held from its start is not among its tables. */
  private TableChoice choose(List<StateReport> states) {
    for (StateReport state : states) {
      for (TableHold hold : state.holds()) {
        TableName table = hold.table();
        if (names.isEmpty()
            || names.contains(table.toString())
            || (names.contains(table.name()) && state.find(table.name()).isEmpty())) {
          throw new HeldTableException(hold);
        }
      }
    }
    try {
      return new TableChoice(names, states).checked();
    } catch (ActionableException e) {
      throw new NotVisibleException(Failure.UNKNOWN_TABLE, e);
    }
  }
}
