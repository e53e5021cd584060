package io.walhouse.source.capture;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Revision;
import io.walhouse.contract.TableName;
import io.walhouse.source.catalog.Catalog;
import io.walhouse.source.catalog.Rules;
import io.walhouse.source.catalog.Table;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Fingerprint;
import io.walhouse.source.state.Job;
import io.walhouse.source.state.State;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The replicated tables. Follows the catalog, announces new shapes and asks for the copies they
 * need.
 */
public final class Captures {
  private static final Logger LOG = LoggerFactory.getLogger(Captures.class);

  private final Session session;
  private final Catalog catalog;
  private final Rules rules;
  private final Ledger ledger;
  private final Outbox outbox;
  private final boolean copyNewTables;
  private final Map<Long, Capture> byMember = new HashMap<>();
  private final Map<Integer, Integer> begun = new HashMap<>();

  /** Dropped tables, each with a position past its last change. */
  private final Map<Long, Long> leaving = new HashMap<>();

  private boolean started;

  /** The position of the last adoption that changed anything. */
  private long adopted;

  public Captures(
      Session session, Rules rules, Ledger ledger, Outbox outbox, boolean copyNewTables) {
    this.session = session;
    this.catalog = new Catalog(session, rules);
    this.rules = rules;
    this.ledger = ledger;
    this.outbox = outbox;
    this.copyNewTables = copyNewTables;
  }

  /** The table that this table or partition belongs to, if it is replicated. */
  public @Nullable Capture get(long oid) {
    return byMember.get(oid);
  }

  /** Whether the tables are known as they were after this transaction, or later. */
  public boolean knows(int xid) {
    return catalog.snapshot().sees(xid);
  }

  /** How long it takes to see that the catalog has not changed. */
  public long lookNanos() {
    return catalog.lookNanos();
  }

  /** Says, once, that the table's history starts here, if a job is about to copy all of it. */
  public void beginIfFromTheTop(Capture capture) {
    beginIfFromTheTop(capture, session::writeMarker);
  }

  private void beginIfFromTheTop(Capture capture, LongSupplier now) {
    Job job = ledger.state().jobs().active(capture.table().oid()).orElse(null);
    if (job != null
        && ledger.mayBegin(job)
        && job.isWhole()
        && job.progress().cursor().isEmpty()
        && !Objects.equals(begun.put(job.id(), job.attempt()), job.attempt())) {
      begin(capture, now.getAsLong());
    }
  }

  private void begin(Capture capture, long lsn) {
    outbox.add(capture, Change.control(capture.shape(), Op.BEGIN, ledger.at(lsn), 0));
  }

  /** Reads the catalog. Returns whether the way to read the WAL may have changed. */
  public boolean refresh() {
    Optional<Catalog.Reading> reading = catalog.poll(ledger.state().firstNames());
    ledger.forgetSeen(catalog.snapshot());
    reading.ifPresent(this::adopt);
    boolean retired = retirePassedTables();
    return forgetPassedLayouts() || retired || reading.isPresent();
  }

  /**
   * Asks for a copy that begins after {@code lsn}, because the stream cannot deliver a change
   * there.
   */
  public void requireCopy(Capture capture, long lsn, String reason) {
    boolean covered =
        ledger
            .state()
            .jobs()
            .active(capture.table().oid())
            .filter(job -> job.isWhole() && job.required())
            .filter(job -> job.progress().marker() == 0 || job.progress().marker() > lsn)
            .isPresent();
    if (!covered && !capture.isDropped()) {
      require(capture, List.of(), reason);
    }
  }

  private void require(Capture capture, List<Long> parts, String reason) {
    LOG.info("Table {} needs a copy: {}", capture.table().name(), reason);
    ledger.set(
        ledger
            .state()
            .with(ledger.state().jobs().require(capture.table().oid(), capture.print(), parts)));
  }

  private void adopt(Catalog.Reading reading) {
    State old = ledger.state();
    if (!started) {
      rules.check(
          Stream.of(
                  reading.names(),
                  reading.aliases().values(),
                  old.dropped(),
                  old.tables().values().stream().map(Fingerprint::firstName).toList())
              .flatMap(Collection::stream)
              .distinct()
              .toList());
    }
    long lsn = session.currentLsn();
    Map<Long, Capture> previous = new HashMap<>(byMember);
    Map<Long, Fingerprint> prints = new HashMap<>();
    List<Capture> changed = new ArrayList<>();
    byMember.clear();
    for (Table table : reading.tables()) {
      TableName alias = reading.aliases().get(table.oid());
      Capture capture = previous.get(table.oid());
      if (capture == null
          || !capture.table().equals(table)
          || !Objects.equals(capture.shape().origin().alias(), alias)) {
        capture = new Capture(table, alias, rules);
        changed.add(capture);
      }
      for (long member : table.members()) {
        byMember.put(member, capture);
      }
      prints.put(table.oid(), remember(old.tables().get(table.oid()), capture.print(), lsn));
    }
    Map<Long, Long> wereLeaving = new HashMap<>(leaving);
    leaving.clear();
    List<Capture> dropped = new ArrayList<>();
    old.tables()
        .forEach(
            (oid, print) -> {
              if (mayDrain(oid, print, reading)) {
                Capture capture =
                    wereLeaving.containsKey(oid)
                        ? requireNonNull(previous.get(oid))
                        : Capture.ofDropped(oid, print, rules);
                if (!wereLeaving.containsKey(oid)) {
                  dropped.add(capture);
                }
                capture.table().members().forEach(member -> byMember.putIfAbsent(member, capture));
                leaving.put(oid, wereLeaving.computeIfAbsent(oid, unused -> session.writeMarker()));
                ledger.set(ledger.state().with(ledger.state().jobs().abandon(oid)));
                prints.put(oid, print);
              }
            });
    if (!changed.isEmpty() || !dropped.isEmpty() || !prints.equals(old.tables())) {
      adopted = session.writeMarker();
    }
    Set<TableName> left = replace(prints);
    // A table that Walhouse has only just found and published may have rows that no one skipped by
    // choice, and one that returns has missed changes.
    boolean copyNew =
        copyNewTables || (reading.discovers() && (started || !old.tables().isEmpty()));
    for (Capture capture : changed) {
      requireFor(capture, old, copyNew || left.contains(capture.print().firstName()));
    }
    for (Capture capture : Stream.concat(changed.stream(), dropped.stream()).toList()) {
      long oid = capture.table().oid();
      capture.adopt(revision(oid), old.tables().get(oid));
    }
    old.tables().forEach(this::retire);
    changed.forEach(capture -> announce(capture, old));
    ledger.set(ledger.state().with(old.history().withoutResync()));
    started = true;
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
    byMember.values().removeIf(capture -> passed.contains(capture.table().oid()));
    Map<Long, Fingerprint> old = ledger.state().tables();
    Map<Long, Fingerprint> prints = new HashMap<>(old);
    prints.keySet().removeAll(passed);
    replace(prints);
    old.forEach(this::retire);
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

  /** Tells the old topic that its table is gone or has another name. */
  private void retire(long oid, Fingerprint old) {
    Fingerprint now = ledger.state().tables().get(oid);
    if (now != null && now.name().equals(old.name())) {
      return;
    }
    if (now == null) {
      LOG.warn("Table {} is no longer replicated. Its rows stay in ClickHouse.", old.name());
      ledger.set(ledger.state().with(ledger.state().jobs().abandon(oid)));
    }
    Origin origin = rules.origin(old.name(), oid, old.alias());
    Origin last =
        new Origin(
            origin.server(),
            origin.database(),
            origin.table(),
            oid,
            origin.alias(),
            now == null ? null : now.name());
    outbox.farewell(
        rules.topic(old.name()),
        last,
        now == null ? Op.DROP : Op.RENAME,
        ledger.at(ledger.position()),
        revision(oid));
  }

  private Revision revision(long table) {
    State state = ledger.state();
    boolean copied =
        state.jobs().active(table).filter(job -> job.required() && job.isWhole()).isPresent();
    return new Revision(state.history().system(), state.history().epoch(), adopted, copied);
  }

  private void requireFor(Capture capture, State before, boolean copyNew) {
    Fingerprint old = before.tables().get(capture.table().oid());
    boolean resync = ledger.state().history().resync();
    Alteration alteration =
        old == null ? null : Alteration.between(old, capture, before.tables().keySet(), rules);

    if (resync || (alteration == null && copyNew)) {
      require(capture, List.of(), resync ? "a resync was asked for" : "it is new to the pipeline");
    } else if (alteration != null && alteration.reason() != null) {
      require(capture, List.of(), alteration.reason());
    } else if (alteration != null && !alteration.newParts().isEmpty()) {
      require(capture, alteration.newParts(), "it has new partitions, which alone are read");
    }
  }

  private void announce(Capture capture, State before) {
    long oid = capture.table().oid();
    beginIfFromTheTop(capture, () -> adopted);
    if (before.tables().containsKey(oid)) {
      outbox.add(
          capture, Change.control(capture.shape(), Op.SHAPE, ledger.at(ledger.position()), 0));
    } else if (ledger.state().jobs().active(oid).isEmpty()) {
      begin(capture, adopted);
    }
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
