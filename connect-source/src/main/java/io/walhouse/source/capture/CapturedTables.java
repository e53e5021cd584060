package io.walhouse.source.capture;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublicationVersion;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TableProblem;
import io.walhouse.source.postgres.WalGapException;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceHold;
import io.walhouse.source.state.TableFingerprint;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The replicated tables, and the decisions that follow from each reading of the catalog: which
 * shapes to announce, which tables to backfill, and when a dropped table has sent its last change.
 */
final class CapturedTables {
  private final WalMarkers markers;
  private final CaptureRules rules;
  private final StreamState streamState;
  private final SchemaEventEmitter emitter;
  private final RequiredBackfills backfills;
  private final TableHolds holds;
  private final boolean backfillNewTables;
  private final Map<Long, CapturedTable> byOid = new LinkedHashMap<>();
  private final Map<Long, List<CapturedTable>> byMember = new HashMap<>();

  /** Dropped tables, each with a position past its last change. */
  private final Map<Long, Long> draining = new HashMap<>();

  /** The publication as it was last read; null before the first reading. */
  private @Nullable PublicationVersion publication;

  CapturedTables(
      CaptureRules rules,
      StreamState streamState,
      WalMarkers markers,
      SchemaEventEmitter emitter,
      RequiredBackfills backfills,
      TableHolds holds,
      boolean backfillNewTables) {
    this.holds = holds;
    this.rules = rules;
    this.streamState = streamState;
    this.markers = markers;
    this.emitter = emitter;
    this.backfills = backfills;
    this.backfillNewTables = backfillNewTables;
  }

  @Nullable CapturedTable get(long table) {
    return byOid.get(table);
  }

  /** The tables that show a relation's rows: itself or its root, and its ancestors by INHERITS. */
  List<CapturedTable> containing(long relation) {
    return byMember.getOrDefault(relation, List.of());
  }

  /**
   * Adopts the reading, if there is a new one, and forgets what the stream has passed. Returns
   * whether the way to read the WAL may have changed.
   */
  boolean update(Optional<CatalogWatcher.Reading> reading) {
    reading.ifPresent(this::adopt);
    ReplicationState.History history = streamState.state().history();
    if (emitter.isPassed() && !Objects.equals(history.publication(), publication)) {
      streamState.set(streamState.state().with(history.with(publication)));
    }
    boolean retired = retirePassedTables();
    return forgetPassedLayouts() || retired || reading.isPresent();
  }

  private void adopt(CatalogWatcher.Reading reading) {
    ReplicationState old = streamState.state();
    boolean started = publication != null;
    check(reading, old);
    publication = reading.publicationVersion();
    Map<Long, CapturedTable> previous = new HashMap<>(byOid);
    byOid.clear();
    byMember.clear();
    List<TableProblem> unreadable = new ArrayList<>(reading.problems().unreadable());
    Map<Long, TableFingerprint> fingerprints = capture(reading, previous, unreadable);
    Map<Long, CatalogWatcher.Unpublished> waiting = new HashMap<>(reading.unpublished());
    for (TableProblem problem : unreadable) {
      passOver(problem, fingerprints);
      waiting.put(
          problem.table(),
          new CatalogWatcher.Unpublished(
              problem.name(), String.valueOf(problem.error().getMessage())));
    }
    updateHolds(Stream.concat(reading.problems().unpublished().stream(), unreadable.stream()));
    keepDropped(reading, previous, fingerprints);
    List<CapturedTable> changed =
        byOid.values().stream().filter(one -> previous.get(one.table().oid()) != one).toList();
    if (!changed.isEmpty() || !fingerprints.equals(old.tables())) {
      emitter.revise();
    }
    Set<TableName> left = replace(fingerprints);
    // A table that was just discovered needs its rows even if the first backfill was skipped,
    // and a table that returns has missed changes.
    boolean backfillNew =
        backfillNewTables || (reading.discovers() && (started || !old.tables().isEmpty()));
    List<CapturedTable> live = changed.stream().filter(captured -> !captured.isDropped()).toList();
    for (CapturedTable captured : live) {
      backfills.follow(
          captured, old, backfillNew || left.contains(captured.fingerprint().firstName()));
    }
    backfills.await(waiting);
    for (CapturedTable captured : changed) {
      long oid = captured.table().oid();
      captured.adopt(emitter.revision(oid), old.tables().get(oid));
    }
    old.tables().forEach(emitter::retire);
    live.forEach(one -> emitter.announce(one, old.tables().containsKey(one.table().oid())));
    streamState.set(
        streamState
            .state()
            .with(old.history().withoutResync())
            .withExpressions(reading.expressions()));
  }

  /**
   * A table that cannot be read as it is now keeps its fingerprint, and is backfilled once it can
   * be.
   */
  private void passOver(TableProblem problem, Map<Long, TableFingerprint> fingerprints) {
    TableFingerprint old = streamState.state().tables().get(problem.table());
    if (old != null) {
      holds.requireNoHistory(old, problem.error());
      fingerprints.put(problem.table(), old);
      backfills.requireAfter(
          problem.table(), old, Long.MAX_VALUE, "its changes are passed over while it is held");
    }
  }

  private void updateHolds(Stream<TableProblem> ofCatalog) {
    Stream<TableProblem> ofHistory =
        byOid.values().stream()
            .flatMap(
                one ->
                    one.historyProblem().stream()
                        .map(
                            error ->
                                new TableProblem(one.table().oid(), one.table().name(), error)));
    Map<Long, List<TableProblem>> problems =
        Stream.concat(ofCatalog, ofHistory).collect(Collectors.groupingBy(TableProblem::table));
    holds.release(SourceHold.Kind.CATALOG, oid -> !problems.containsKey(oid));
    problems.forEach(
        (oid, all) ->
            holds.hold(
                oid,
                all.get(0).name(),
                SourceHold.Kind.CATALOG,
                ActionableException.combine(all.stream().map(TableProblem::error).toList())));
    holds.release(
        SourceHold.Kind.HISTORY,
        oid ->
            Stream.ofNullable(byOid.get(oid))
                .noneMatch(one -> one.columns().stream().anyMatch(one::mayBeInexactInHistory)));
  }

  private void check(CatalogWatcher.Reading reading, ReplicationState old) {
    PublicationVersion before = old.history().publication();
    if (before != null && before.oid() != reading.publicationVersion().oid()) {
      throw new WalGapException("publication " + rules.publication() + " was replaced by another");
    }
    if (publication == null) {
      rules.check(
          Stream.of(
                  reading.names(),
                  reading.aliases().values(),
                  old.dropped(),
                  old.firstNames().values())
              .flatMap(Collection::stream)
              .distinct()
              .toList());
    }
  }

  private Map<Long, TableFingerprint> capture(
      CatalogWatcher.Reading reading,
      Map<Long, CapturedTable> previous,
      List<TableProblem> unreadable) {
    long lsn = markers.currentLsn();
    Map<Long, TableFingerprint> fingerprints = new HashMap<>();
    for (PublishedTable table : reading.tables()) {
      TableName alias = reading.aliases().get(table.oid());
      CapturedTable captured = previous.get(table.oid());
      if (captured == null
          || !captured.table().equals(table)
          || !Objects.equals(captured.shape().origin().alias(), alias)) {
        try {
          captured = capture(table, alias);
        } catch (ActionableException e) {
          unreadable.add(new TableProblem(table.oid(), table.name(), e));
          continue;
        }
      }
      CapturedTable earlier = previous.get(table.oid());
      if (earlier != null && captured.onlyAddsPartsTo(earlier)) {
        // A running backfill goes on, and must miss no change meanwhile.
        captured.watch(earlier.watcher());
      }
      index(captured, table.members());
      fingerprints.put(
          table.oid(),
          withEarlierLayouts(
              streamState.state().tables().get(table.oid()), captured.fingerprint(), lsn));
    }
    return fingerprints;
  }

  private CapturedTable capture(PublishedTable table, @Nullable TableName alias) {
    CapturedTable captured =
        new CapturedTable(table, alias, streamState.state().namesSoFar(table.oid()), rules);
    TableFingerprint old = streamState.state().tables().get(table.oid());
    if (old != null) {
      SchemaDiff.refuseExposure(old, captured.fingerprint());
    }
    captured.onInexactHistory(
        problem -> holds.hold(table.oid(), table.name(), SourceHold.Kind.HISTORY, problem));
    return captured;
  }

  private void keepDropped(
      CatalogWatcher.Reading reading,
      Map<Long, CapturedTable> previous,
      Map<Long, TableFingerprint> fingerprints) {
    Map<Long, Long> wereDraining = new HashMap<>(draining);
    draining.clear();
    // What a former partition or child writes is no longer the dropped table's.
    Set<Long> taken = Set.copyOf(byMember.keySet());
    streamState
        .state()
        .tables()
        .forEach(
            (oid, fingerprint) -> {
              if (mayDrain(oid, fingerprint, reading)) {
                CapturedTable captured =
                    wereDraining.containsKey(oid)
                        ? requireNonNull(previous.get(oid))
                        : CapturedTable.ofDropped(oid, fingerprint, rules);
                index(
                    captured,
                    captured.table().members().stream()
                        .filter(one -> !taken.contains(one))
                        .toList());
                draining.put(
                    oid, wereDraining.computeIfAbsent(oid, unused -> markers.writeLocally()));
                backfills.abandon(oid);
                fingerprints.put(oid, fingerprint);
              }
            });
  }

  private void index(CapturedTable captured, Collection<Long> members) {
    byOid.put(captured.table().oid(), captured);
    members.forEach(
        member -> byMember.computeIfAbsent(member, any -> new ArrayList<>()).add(captured));
  }

  /** Whether a table was dropped, and its last changes can still go where the earlier ones went. */
  private boolean mayDrain(long oid, TableFingerprint fingerprint, CatalogWatcher.Reading reading) {
    return !reading.oids().contains(oid)
        && !reading.names().contains(fingerprint.name())
        && !reading.names().contains(fingerprint.firstName())
        && !streamState.state().history().resync()
        && rules.wants(fingerprint.firstName())
        && rules.mapping(fingerprint.firstName()).equals(fingerprint.mapping());
  }

  private boolean retirePassedTables() {
    Set<Long> passed =
        draining.entrySet().stream()
            .filter(table -> table.getValue() <= streamState.position())
            .map(Map.Entry::getKey)
            .collect(Collectors.toSet());
    if (passed.isEmpty()) {
      return false;
    }
    draining.keySet().removeAll(passed);
    byOid.keySet().removeAll(passed);
    byMember.values().forEach(all -> all.removeIf(one -> passed.contains(one.table().oid())));
    Map<Long, TableFingerprint> old = streamState.state().tables();
    Map<Long, TableFingerprint> fingerprints = new HashMap<>(old);
    fingerprints.keySet().removeAll(passed);
    replace(fingerprints);
    old.forEach(emitter::retire);
    return true;
  }

  /** Stores the tables. Returns the names of all that were replicated once and then left. */
  private Set<TableName> replace(Map<Long, TableFingerprint> fingerprints) {
    Set<TableName> left = new LinkedHashSet<>(streamState.state().dropped());
    streamState.state().tables().entrySet().stream()
        .filter(table -> !fingerprints.containsKey(table.getKey()))
        .forEach(table -> left.add(table.getValue().firstName()));
    Set<TableName> kept = new LinkedHashSet<>(left);
    // One that would be found and backfilled by itself need not be remembered.
    kept.removeIf(name -> backfillNewTables && rules.wants(name) && !rules.names(name));
    fingerprints.values().forEach(fingerprint -> kept.remove(fingerprint.firstName()));
    streamState.set(
        streamState
            .state()
            .with(fingerprints, List.copyOf(kept))
            .withLeft(kept.stream().filter(name -> !rules.wants(name)).toList()));
    return left;
  }

  private static TableFingerprint withEarlierLayouts(
      @Nullable TableFingerprint old, TableFingerprint now, long lsn) {
    if (old == null) {
      return now;
    }
    List<TableFingerprint.Layout> earlier = new ArrayList<>(old.earlier());
    if (!old.columns().equals(now.columns()) || old.fullIdentity() != now.fullIdentity()) {
      earlier.add(new TableFingerprint.Layout(lsn, old.columns(), old.fullIdentity()));
    }
    return now.withEarlier(earlier);
  }

  private boolean forgetPassedLayouts() {
    Predicate<TableFingerprint.Layout> passed = layout -> layout.until() <= streamState.position();
    ReplicationState state = streamState.state();
    if (state.tables().values().stream()
        .flatMap(fingerprint -> fingerprint.earlier().stream())
        .noneMatch(passed)) {
      return false;
    }
    Map<Long, TableFingerprint> fingerprints = new HashMap<>(state.tables());
    fingerprints.replaceAll(
        (oid, fingerprint) ->
            fingerprint.withEarlier(
                fingerprint.earlier().stream().filter(passed.negate()).toList()));
    streamState.set(state.with(fingerprints, state.dropped()));
    return true;
  }
}
