package io.walhouse.source.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.TableName;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublicationVersion;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that the source remembers beside its position. It is stored in the same offset, so the two
 * can never disagree.
 *
 * @param revision raised by every change
 * @param tables by OID
 * @param dropped tables that were replicated once, which a mapper may therefore still name, and
 *     which need a backfill if they return
 * @param joining newly published tables that the WAL sender may still treat as unpublished
 * @param left those of {@code dropped} that the mapper or the table filters no longer select
 * @param expressions the SQL of generated columns and row filters, which Postgres does not give
 *     while their table is locked
 */
public record ReplicationState(
    long revision,
    ReplicationState.History history,
    Map<Long, TableFingerprint> tables,
    List<TableName> dropped,
    BackfillJobs jobs,
    List<Long> joining,
    List<TableName> left,
    List<SourceHold> holds,
    Map<String, String> expressions) {

  public ReplicationState {
    // Offsets of format 1 lack these fields.
    joining = requireNonNullElse(joining, List.of());
    left = requireNonNullElse(left, List.of());
    holds = requireNonNullElse(holds, List.of());
    expressions = requireNonNullElse(expressions, Map.of());
  }

  /**
   * The server's history that the position belongs to.
   *
   * @param boot tells one start or crash recovery of the server from the next
   * @param resync set to accept a gap: the next start copies every table again
   * @param standbys those that had every change before it was sent
   * @param publication as it was at the position, if that is known
   */
  public record History(
      int epoch,
      String system,
      int timeline,
      String boot,
      boolean resync,
      List<String> standbys,
      @Nullable PublicationVersion publication) {

    public History {
      standbys = requireNonNullElse(standbys, List.of());
    }

    public History withoutResync() {
      return new History(epoch, system, timeline, boot, false, standbys, publication);
    }

    public History on(String newSystem, int newTimeline, String newBoot, List<String> newStandbys) {
      return new History(epoch, newSystem, newTimeline, newBoot, resync, newStandbys, publication);
    }

    public History with(@Nullable PublicationVersion publicationVersion) {
      return new History(epoch, system, timeline, boot, resync, standbys, publicationVersion);
    }
  }

  public static ReplicationState fresh(String system, int timeline, String boot) {
    History history = new History(1, system, timeline, boot, false, List.of(), null);
    return new ReplicationState(
        0,
        history,
        Map.of(),
        List.of(),
        BackfillJobs.NONE,
        List.of(),
        List.of(),
        List.of(),
        Map.of());
  }

  public ReplicationState with(BackfillJobs newJobs) {
    return new ReplicationState(
        revision + 1, history, tables, dropped, newJobs, joining, left, holds, expressions);
  }

  public ReplicationState with(History newHistory) {
    return new ReplicationState(
        revision + 1, newHistory, tables, dropped, jobs, joining, left, holds, expressions);
  }

  public ReplicationState with(Map<Long, TableFingerprint> newTables, List<TableName> newDropped) {
    return new ReplicationState(
        revision + 1, history, newTables, newDropped, jobs, joining, left, holds, expressions);
  }

  public ReplicationState withLeft(List<TableName> newLeft) {
    return newLeft.equals(left)
        ? this
        : new ReplicationState(
            revision + 1, history, tables, dropped, jobs, joining, newLeft, holds, expressions);
  }

  public ReplicationState withJoining(List<Long> newJoining) {
    return new ReplicationState(
        revision + 1, history, tables, dropped, jobs, newJoining, left, holds, expressions);
  }

  public ReplicationState withHolds(List<SourceHold> newHolds) {
    return newHolds.equals(holds)
        ? this
        : new ReplicationState(
            revision + 1, history, tables, dropped, jobs, joining, left, newHolds, expressions);
  }

  public ReplicationState withExpressions(Map<String, String> newExpressions) {
    return new ReplicationState(
        revision + 1, history, tables, dropped, jobs, joining, left, holds, newExpressions);
  }

  /** What a reading of the catalog needs of this state. */
  public CatalogWatcher.Remembered remembered() {
    return new CatalogWatcher.Remembered(
        firstNames(),
        Stream.concat(
                tables.keySet().stream(),
                jobs.all().stream().filter(job -> job.status().isActive()).map(BackfillJob::table))
            .collect(Collectors.toSet()),
        expressions);
  }

  /** A new epoch, whose changes outrank all that ClickHouse holds, whatever their LSNs. */
  public ReplicationState resync(int atLeast) {
    return with(
        new History(
            Math.max(history.epoch() + 1, atLeast),
            history.system(),
            history.timeline(),
            history.boot(),
            true,
            history.standbys(),
            history.publication()));
  }

  public Map<Long, TableName> firstNames() {
    return tables.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, table -> table.getValue().firstName()));
  }

  /** For another server, where the same OIDs mean other tables. */
  public ReplicationState forgetTables() {
    BackfillJobs ended = jobs;
    for (long table : tables.keySet()) {
      ended = ended.abandon(table);
    }
    return with(Map.of(), dropped).with(ended).withHolds(List.of()).withExpressions(Map.of());
  }

  /** See {@link TableFingerprint#namesSoFar}. Empty for a new table. */
  public Map<String, Integer> namesSoFar(long oid) {
    TableFingerprint table = tables.get(oid);
    return table == null ? Map.of() : table.namesSoFar();
  }

  public TableFingerprint table(long oid) {
    return requireNonNull(tables.get(oid));
  }
}
