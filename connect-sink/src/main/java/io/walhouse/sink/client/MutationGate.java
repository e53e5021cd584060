package io.walhouse.sink.client;

import io.walhouse.contract.runtime.Polling;
import java.time.Duration;
import java.util.Optional;

/**
 * Holds back a DELETE that cannot finish now. Keeper stores each one as a mutation, even if the
 * statement then fails, so every retry would add one for the replicas to work through.
 */
final class MutationGate {
  /** A server lists a mutation as done a moment after its statement has returned. */
  private static final Polling EARLIER_MUTATIONS =
      Polling.every(Duration.ofMillis(100)).atMost(Duration.ofSeconds(2));

  private MutationGate() {}

  static void require(ServerConnection server, NamedTable table) {
    Optional<ReplicaCounts> lacking =
        ReplicaCounts.of(server, table).filter(replicas -> replicas.active() < replicas.total());
    if (lacking.isPresent()) {
      throw ServerUnavailableException.busy(
          "A DELETE needs all replicas of %s, and only %d of %d are active. Start the others, or remove them with SYSTEM DROP REPLICA."
              .formatted(table.quoted(), lacking.get().active(), lacking.get().total()));
    }
    if (!EARLIER_MUTATIONS.untilOrInterrupted(() -> !isMutating(server, table))) {
      throw ServerUnavailableException.busy(
          "An earlier mutation of " + table.quoted() + " is not done. See system.mutations.");
    }
  }

  /** False for a user who may not look, which {@code check} warns about. */
  private static boolean isMutating(ServerConnection server, NamedTable table) {
    try {
      return !server
          .query("SELECT 1 FROM system.mutations WHERE NOT is_done AND " + table.inSystemTable())
          .isEmpty();
    } catch (RequestRefusedException e) {
      if (e.reason() != RequestRefusedException.Reason.PRIVILEGE) {
        throw e;
      }
      return false;
    }
  }
}
