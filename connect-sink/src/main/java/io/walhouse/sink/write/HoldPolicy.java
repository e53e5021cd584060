package io.walhouse.sink.write;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Shape;
import io.walhouse.contract.config.TableErrors;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.encode.BadValueException;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.sink.layout.SourceFixRequiredException;
import java.util.List;
import java.util.Set;

/**
 * Decides which errors hold one table rather than stop the task, and words the fix for a held
 * table.
 */
record HoldPolicy(TableErrors setting, HostCapabilities host, ShellCommands commands) {
  private static final Set<RequestRefusedException.Reason> OF_WHOLE_SERVER =
      Set.of(
          RequestRefusedException.Reason.LOGIN,
          RequestRefusedException.Reason.CERTIFICATE,
          RequestRefusedException.Reason.CLUSTER,
          RequestRefusedException.Reason.VERSION,
          RequestRefusedException.Reason.PLAIN_STATE,
          RequestRefusedException.Reason.NOT_CLICKHOUSE);

  boolean holdsFor(ActionableException error) {
    return setting == TableErrors.HOLD && isOfOneTable(error);
  }

  /**
   * The error that fails the task. A record in Kafka never changes, and only a backlog lets the
   * sink look past it.
   */
  ActionableException forFailure(ActionableException error) {
    boolean needsHold =
        error instanceof BadValueException || error instanceof SourceFixRequiredException;
    return needsHold && setting == TableErrors.FAIL && host.readsFromKafka()
        ? error.withFix(
            "A fix on the source's side reaches this record only with "
                + TableErrors.KEY
                + "=hold.")
        : error;
  }

  /** The standalone must stop for a resync anyway. From Kafka, the old records would come again. */
  private boolean isOfOneTable(ActionableException error) {
    return !(error instanceof HoldFailedException)
        && !(error instanceof RequestRefusedException refusal
            && OF_WHOLE_SERVER.contains(refusal.reason()))
        && (resyncEpoch(error) == 0 || host.readsFromKafka());
  }

  /**
   * @param keepsHistory the destination needs the refused row even once Postgres has another
   */
  String fix(ActionableException error, Shape shape, boolean keepsHistory) {
    if (resyncEpoch(error) > 0) {
      return "Run `walhouse resync %s --epoch %d`."
          .formatted(commands.address(shape.origin()), resyncEpoch(error));
    }
    boolean automatic = host.backfills() != null;
    String backfill = backfillCommand(shape);
    boolean badValue = error instanceof BadValueException;
    boolean badRow =
        badValue
            || (error instanceof RequestRefusedException refusal
                && refusal.reason() == RequestRefusedException.Reason.BAD_RECORD);
    if (badRow && !keepsHistory) {
      boolean heals = !shape.key().isEmpty() || (badValue && automatic);
      return error.fix()
          + " Or correct the row in the source"
          + (heals ? "." : ", and then run " + backfill + ".");
    }
    boolean needsBackfill =
        !badRow
            && !(error instanceof RequestRefusedException)
            && shape.revision() != null
            && !shape.route().scripted();
    return needsBackfill && !automatic
        ? error.fix() + " After a fix in Postgres or in the sink's mapper, run " + backfill + "."
        : error.fix();
  }

  /** The error of a change that becomes a dead letter, with the way to get its row back. */
  ActionableException forDeadLetter(ActionableException error, Change change) {
    if (!change.commit().isOrdered()) {
      return error.withFix("Then send the record again, from its dead letter.");
    }
    return error.withFix(
        "Or correct the row in the source. Then run "
            + backfillCommand(change.shape())
            + " to get the row back."
            + (change.shape().route().keepsHistory()
                ? " That restores its present values. The missed change is only in the dead letter."
                : ""));
  }

  private String backfillCommand(Shape shape) {
    return host.backfills() != null
        ? ShellCommands.localBackfill(shape.origin())
        : commands.backfill(List.of(shape.origin()));
  }

  private static int resyncEpoch(ActionableException error) {
    return error instanceof SourceFixRequiredException required ? required.resyncEpoch() : 0;
  }
}
