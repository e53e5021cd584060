package io.walhouse.source.capture;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.TableName;
import io.walhouse.source.catalog.Catalog;
import io.walhouse.source.catalog.Edition;
import io.walhouse.source.catalog.Rules;
import io.walhouse.source.catalog.Table;
import io.walhouse.source.postgres.GapException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Fingerprint;
import io.walhouse.source.state.Job;
import io.walhouse.source.state.State;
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
public final class Captures {
  private final Session session;
  private final Catalog catalog;
  private final Rules rules;
  private final Ledger ledger;
  private final Announcer announcer;
  private final RequiredCopies copies;
  private final boolean copyNewTables;
  private final Map<Long, Capture> byOid = new LinkedHashMap<>();
  private final Map<Long, List<Capture>> byMember = new HashMap<>();

  /** Dropped tables, each with a position past its last change. */
  private final Map<Long, Long> leaving = new HashMap<>();

  /** As it was last read; null before that. */
  private @Nullable Edition publication;

  public Captures(
      Session session,
      Rules rules,
      Ledger ledger,
      Outbox outbox,
      Markers markers,
      boolean copyNewTables) {
    this.session = session;
    this.catalog = new Catalog(session, rules);
    this.rules = rules;
    this.ledger = ledger;
    this.copyNewTables = copyNewTables;
    announcer = new Announcer(rules, ledger, outbox, markers);
    copies = new RequiredCopies(rules, ledger, session.missesInvalidations());
  }

  public @Nullable Capture get(long table) {
    return byOid.get(table);
  }

  /** The tables that show a relation's rows: itself or its root, and its ancestors by INHERITS. */
  public List<Capture> showing(long relation) {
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
  public boolean mayRun(Job job) {
    return copies.mayRun(job);
  }

  /** Says, once, that the table's history starts here, if a job is about to copy all of it. */
  public void beginIfFromTheTop(Capture capture) {
    announcer.beginIfFromTheTop(capture);
  }

  /** Asks for a copy that begins after {@code lsn}, where the stream cannot deliver a change. */
  public void requireCopy(Capture capture, long lsn, String reason) {
    copies.after(capture, lsn, reason);
  }

  /** Reads the catalog. Returns whether the way to read the WAL may have changed. */
  public boolean refresh() {
    Optional<Catalog.Reading> reading = catalog.poll(ledger.state().firstNames());
    ledger.forgetSeen(catalog.snapshot());
    reading.ifPresent(this::adopt);
    State.History history = ledger.state().history();
    if (announcer.isPassed() && !Objects.equals(history.publication(), publication)) {
      ledger.set(ledger.state().with(history.with(publication)));
    }
    boolean retired = retirePassedTables();
    return forgetPassedLayouts() || retired || reading.isPresent();
  }

  private void adopt(Catalog.Reading reading) {
    State old = ledger.state();
    boolean started = publication != null;
    check(reading, old);
    publication = reading.edition();
    Map<Long, Capture> previous = new HashMap<>(byOid);
    byOid.clear();
    byMember.clear();
    Map<Long, Fingerprint> prints = capture(reading, previous);
    keepDropped(reading, previous, prints);
    List<Capture> changed =
        byOid.values().stream().filter(one -> previous.get(one.table().oid()) != one).toList();
    if (!changed.isEmpty() || !prints.equals(old.tables())) {
      announcer.revise();
    }
    Set<TableName> left = replace(prints);
    // A table that Walhouse has only just found and published may have rows that no one skipped by
    // choice, and one that returns has missed changes.
    boolean copyNew =
        copyNewTables || (reading.discovers() && (started || !old.tables().isEmpty()));
    List<Capture> live = changed.stream().filter(capture -> !capture.isDropped()).toList();
    for (Capture capture : live) {
      copies.follow(capture, old, copyNew || left.contains(capture.print().firstName()));
    }
    copies.await(reading.unpublished());
    for (Capture capture : changed) {
      long oid = capture.table().oid();
      capture.adopt(announcer.revision(oid), old.tables().get(oid));
    }
    old.tables().forEach(announcer::retire);
    live.forEach(one -> announcer.announce(one, old.tables().containsKey(one.table().oid())));
    ledger.set(ledger.state().with(old.history().withoutResync()));
  }

  private void check(Catalog.Reading reading, State old) {
    Edition before = old.history().publication();
    if (before != null && before.oid() != reading.edition().oid()) {
      throw new GapException("publication " + rules.publication() + " was replaced by another");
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

  private Map<Long, Fingerprint> capture(Catalog.Reading reading, Map<Long, Capture> previous) {
    long lsn = session.currentLsn();
    Map<Long, Fingerprint> prints = new HashMap<>();
    for (Table table : reading.tables()) {
      TableName alias = reading.aliases().get(table.oid());
      Capture capture = previous.get(table.oid());
      if (capture == null
          || !capture.table().equals(table)
          || !Objects.equals(capture.shape().origin().alias(), alias)) {
        capture = new Capture(table, alias, rules);
      }
      index(capture, table.members());
      prints.put(
          table.oid(), remember(ledger.state().tables().get(table.oid()), capture.print(), lsn));
    }
    return prints;
  }

  private void keepDropped(
      Catalog.Reading reading, Map<Long, Capture> previous, Map<Long, Fingerprint> prints) {
    Map<Long, Long> wereLeaving = new HashMap<>(leaving);
    leaving.clear();
    // What a former partition or child writes is no longer the dropped table's.
    Set<Long> taken = Set.copyOf(byMember.keySet());
    ledger
        .state()
        .tables()
        .forEach(
            (oid, print) -> {
              if (mayDrain(oid, print, reading)) {
                Capture capture =
                    wereLeaving.containsKey(oid)
                        ? requireNonNull(previous.get(oid))
                        : Capture.ofDropped(oid, print, rules);
                index(
                    capture,
                    capture.table().members().stream()
                        .filter(one -> !taken.contains(one))
                        .toList());
                leaving.put(oid, wereLeaving.computeIfAbsent(oid, unused -> session.writeMarker()));
                copies.abandon(oid);
                prints.put(oid, print);
              }
            });
  }

  private void index(Capture capture, Collection<Long> members) {
    byOid.put(capture.table().oid(), capture);
    members.forEach(
        member -> byMember.computeIfAbsent(member, any -> new ArrayList<>()).add(capture));
  }

  /** Whether a table was dropped, and its last changes can still go where the earlier ones went. */
  private boolean mayDrain(long oid, Fingerprint print, Catalog.Reading reading) {
    return !reading.oids().contains(oid)
        && !reading.names().contains(print.name())
        && !reading.names().contains(print.firstName())
        && !ledger.state().history().resync()
        && rules.wants(print.firstName())
        && rules.mapping(print.firstName()).equals(print.mapping());
  }

  private boolean retirePassedTables() {
    Set<Long> passed =
        leaving.entrySet().stream()
            .filter(table -> table.getValue() <= ledger.position())
            .map(Map.Entry::getKey)
            .collect(Collectors.toSet());
    if (passed.isEmpty()) {
      return false;
    }
    leaving.keySet().removeAll(passed);
    byOid.keySet().removeAll(passed);
    byMember.values().forEach(all -> all.removeIf(one -> passed.contains(one.table().oid())));
    Map<Long, Fingerprint> old = ledger.state().tables();
    Map<Long, Fingerprint> prints = new HashMap<>(old);
    prints.keySet().removeAll(passed);
    replace(prints);
    old.forEach(announcer::retire);
    return true;
  }

  /** Stores the tables. Returns the names of all that were replicated once and then left. */
  private Set<TableName> replace(Map<Long, Fingerprint> prints) {
    Set<TableName> left = new LinkedHashSet<>(ledger.state().dropped());
    ledger.state().tables().entrySet().stream()
        .filter(table -> !prints.containsKey(table.getKey()))
        .forEach(table -> left.add(table.getValue().firstName()));
    Set<TableName> kept =
        new LinkedHashSet<>(rules.namesTables() || !copyNewTables ? left : Set.of());
    prints.values().forEach(print -> kept.remove(print.firstName()));
    ledger.set(ledger.state().with(prints, List.copyOf(kept)));
    return left;
  }

  private static Fingerprint remember(@Nullable Fingerprint old, Fingerprint now, long lsn) {
    if (old == null) {
      return now;
    }
    List<Fingerprint.Layout> earlier = new ArrayList<>(old.earlier());
    if (!old.columns().equals(now.columns()) || old.fullIdentity() != now.fullIdentity()) {
      earlier.add(new Fingerprint.Layout(lsn, old.columns(), old.fullIdentity()));
    }
    return now.withEarlier(earlier);
  }

  private boolean forgetPassedLayouts() {
    Predicate<Fingerprint.Layout> passed = layout -> layout.until() <= ledger.position();
    State state = ledger.state();
    if (state.tables().values().stream()
        .flatMap(print -> print.earlier().stream())
        .noneMatch(passed)) {
      return false;
    }
    Map<Long, Fingerprint> prints = new HashMap<>(state.tables());
    prints.replaceAll(
        (oid, print) ->
            print.withEarlier(print.earlier().stream().filter(passed.negate()).toList()));
    ledger.set(state.with(prints, state.dropped()));
    return true;
  }
}
