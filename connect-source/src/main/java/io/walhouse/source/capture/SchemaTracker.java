package io.walhouse.source.capture;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.TableName;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublicationVersion;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.WalGapException;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.ReplicationState;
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
 * The replicated tables. Follows the catalog, announces new shapes and asks for the copies they
 * need.
 */
public final class SchemaTracker {
  private final PostgresSession session;
  private final CatalogWatcher catalog;
  private final CaptureRules rules;
  private final StreamState streamState;
  private final SchemaEventEmitter emitter;
  private final RequiredBackfills copies;
  private final boolean copyNewTables;
  private final Map<Long, CapturedTable> byOid = new LinkedHashMap<>();
  private final Map<Long, List<CapturedTable>> byMember = new HashMap<>();

  /** Dropped tables, each with a position past its last change. */
  private final Map<Long, Long> leaving = new HashMap<>();

  /** As it was last read; null before that. */
  private @Nullable PublicationVersion publication;

  public SchemaTracker(
      PostgresSession session,
      CaptureRules rules,
      StreamState streamState,
      RecordBuffer recordBuffer,
      WalMarkers markers,
      boolean copyNewTables) {
    this.session = session;
    this.catalog = new CatalogWatcher(session, rules);
    this.rules = rules;
    this.streamState = streamState;
    this.copyNewTables = copyNewTables;
    emitter = new SchemaEventEmitter(rules, streamState, recordBuffer, markers);
    copies = new RequiredBackfills(rules, streamState, session.missesInvalidations());
  }

  public @Nullable CapturedTable get(long table) {
    return byOid.get(table);
  }

  /** The tables that show a relation's rows: itself or its root, and its ancestors by INHERITS. */
  public List<CapturedTable> showing(long relation) {
    return byMember.getOrDefault(relation, List.of());
  }

  /** Whether the tables are known as they were after this transaction, or later. */
  public boolean knows(int xid) {
    return catalog.snapshot().sees(xid);
  }

  /** How long it takes to see that the catalog has not changed. */
  public long lookNanos() {
    return catalog.lookNanos();
  }

  /** Whether the job may read now. */
  public boolean mayRun(BackfillJob job) {
    return copies.mayRun(job);
  }

  /** Says, once, that the table's history starts here, if a job is about to copy all of it. */
  public void beginIfFromTheTop(CapturedTable captured) {
    emitter.beginIfFromTheTop(captured);
  }

  /** Asks for a copy that begins after {@code lsn}, where the stream cannot deliver a change. */
  public void requireCopy(CapturedTable captured, long lsn, String reason) {
    copies.after(captured, lsn, reason);
  }

  /** Reads the catalog. Returns whether the way to read the WAL may have changed. */
  public boolean refresh() {
    Optional<CatalogWatcher.Reading> reading = catalog.poll(streamState.state().firstNames());
    streamState.forgetSeen(catalog.snapshot());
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
    Map<Long, TableFingerprint> prints = capture(reading, previous);
    keepDropped(reading, previous, prints);
    List<CapturedTable> changed =
        byOid.values().stream().filter(one -> previous.get(one.table().oid()) != one).toList();
    if (!changed.isEmpty() || !prints.equals(old.tables())) {
      emitter.revise();
    }
    Set<TableName> left = replace(prints);
    // A table that Walhouse has only just found and published may have rows that no one skipped by
    // choice, and one that returns has missed changes.
    boolean copyNew =
        copyNewTables || (reading.discovers() && (started || !old.tables().isEmpty()));
    List<CapturedTable> live = changed.stream().filter(captured -> !captured.isDropped()).toList();
    for (CapturedTable captured : live) {
      copies.follow(captured, old, copyNew || left.contains(captured.fingerprint().firstName()));
    }
    copies.await(reading.unpublished());
    for (CapturedTable captured : changed) {
      long oid = captured.table().oid();
      captured.adopt(emitter.revision(oid), old.tables().get(oid));
    }
    old.tables().forEach(emitter::retire);
    live.forEach(one -> emitter.announce(one, old.tables().containsKey(one.table().oid())));
    streamState.set(streamState.state().with(old.history().withoutResync()));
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
      CatalogWatcher.Reading reading, Map<Long, CapturedTable> previous) {
    long lsn = session.currentLsn();
    Map<Long, TableFingerprint> prints = new HashMap<>();
    for (PublishedTable table : reading.tables()) {
      TableName alias = reading.aliases().get(table.oid());
      CapturedTable captured = previous.get(table.oid());
      if (captured == null
          || !captured.table().equals(table)
          || !Objects.equals(captured.shape().origin().alias(), alias)) {
        captured = new CapturedTable(table, alias, rules);
      }
      index(captured, table.members());
      prints.put(
          table.oid(),
          remember(streamState.state().tables().get(table.oid()), captured.fingerprint(), lsn));
    }
    return prints;
  }

  private void keepDropped(
      CatalogWatcher.Reading reading,
      Map<Long, CapturedTable> previous,
      Map<Long, TableFingerprint> prints) {
    Map<Long, Long> wereLeaving = new HashMap<>(leaving);
    leaving.clear();
    // What a former partition or child writes is no longer the dropped table's.
    Set<Long> taken = Set.copyOf(byMember.keySet());
    streamState
        .state()
        .tables()
        .forEach(
            (oid, fingerprint) -> {
              if (mayDrain(oid, fingerprint, reading)) {
                CapturedTable captured =
                    wereLeaving.containsKey(oid)
                        ? requireNonNull(previous.get(oid))
                        : CapturedTable.ofDropped(oid, fingerprint, rules);
                index(
                    captured,
                    captured.table().members().stream()
                        .filter(one -> !taken.contains(one))
                        .toList());
                leaving.put(oid, wereLeaving.computeIfAbsent(oid, unused -> session.writeMarker()));
                copies.abandon(oid);
                prints.put(oid, fingerprint);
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
        leaving.entrySet().stream()
            .filter(table -> table.getValue() <= streamState.position())
            .map(Map.Entry::getKey)
            .collect(Collectors.toSet());
    if (passed.isEmpty()) {
      return false;
    }
    leaving.keySet().removeAll(passed);
    byOid.keySet().removeAll(passed);
    byMember.values().forEach(all -> all.removeIf(one -> passed.contains(one.table().oid())));
    Map<Long, TableFingerprint> old = streamState.state().tables();
    Map<Long, TableFingerprint> prints = new HashMap<>(old);
    prints.keySet().removeAll(passed);
    replace(prints);
    old.forEach(emitter::retire);
    return true;
  }

  /** Stores the tables. Returns the names of all that were replicated once and then left. */
  private Set<TableName> replace(Map<Long, TableFingerprint> prints) {
    Set<TableName> left = new LinkedHashSet<>(streamState.state().dropped());
    streamState.state().tables().entrySet().stream()
        .filter(table -> !prints.containsKey(table.getKey()))
        .forEach(table -> left.add(table.getValue().firstName()));
    Set<TableName> kept =
        new LinkedHashSet<>(rules.namesTables() || !copyNewTables ? left : Set.of());
    prints.values().forEach(fingerprint -> kept.remove(fingerprint.firstName()));
    streamState.set(streamState.state().with(prints, List.copyOf(kept)));
    return left;
  }

  private static TableFingerprint remember(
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
    Map<Long, TableFingerprint> prints = new HashMap<>(state.tables());
    prints.replaceAll(
        (oid, fingerprint) ->
            fingerprint.withEarlier(
                fingerprint.earlier().stream().filter(passed.negate()).toList()));
    streamState.set(state.with(prints, state.dropped()));
    return true;
  }
}
