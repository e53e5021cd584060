package io.walhouse.source;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.api.PublicationReport;
import io.walhouse.source.api.SlotReport;
import io.walhouse.source.catalog.PublicationRemoval;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.wal.ReplicationSlot;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What commands do in a source's database from outside the running source. It needs no mapper, and
 * each call has a connection of its own.
 */
public final class SourceAdmin {

  private static final Duration READ_TIMEOUT = Duration.ofSeconds(60);

  private final SourceConfig config;

  public SourceAdmin(SourceConfig config) {
    this.config = config;
  }

  /** A position after every commit so far, which a running source is sure to reach. */
  public long writeMarker() {
    return call("writing a marker to the WAL", PostgresSession::writeMarker);
  }

  /** Throws if the slot is in use. A source that has just been stopped gets a moment to let go. */
  public void requireIdleSlot(String fix) {
    run(
        "reading slot " + config.slot(),
        session -> ReplicationSlot.awaitIdle(session, config.slot()));
    if (config.readSlot().filter(SlotReport::inUse).isPresent()) {
      throw new ActionableException(
          "Slot " + config.slot() + " is in use, so nothing was dropped.", fix);
    }
  }

  public void dropSlot() {
    run("dropping slot " + config.slot(), session -> ReplicationSlot.drop(session, config.slot()));
  }

  public String publication() {
    return config.getString(SourceSettings.PUBLICATION);
  }

  /** See {@link PublicationRemoval#plan}. */
  public Optional<PublicationReport> readPublication(Set<String> leaving) {
    return call(
        "reading publication " + publication(),
        session -> PublicationRemoval.plan(session, publication(), leaving));
  }

  public void dropPublication() {
    run(
        "dropping publication " + publication(),
        session -> session.execute(PublicationRemoval.statement(publication())));
  }

  private void run(String doing, Consumer<PostgresSession> work) {
    var unused =
        call(
            doing,
            session -> {
              work.accept(session);
              return true;
            });
  }

  private <T> T call(String doing, Function<PostgresSession, T> work) {
    try (PostgresSession session = config.sessions().open(READ_TIMEOUT)) {
      return work.apply(session);
    } catch (PostgresException e) {
      throw e.toActionable("Walhouse was " + doing);
    }
  }
}
