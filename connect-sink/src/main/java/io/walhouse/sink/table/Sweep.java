package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.quote;
import static io.walhouse.sink.client.Sql.quoteAll;

import io.walhouse.contract.Op;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Version;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Sql;
import java.math.BigInteger;
import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Removes a source's rows below a version, for a TRUNCATE or at the end of a copy. Rows that
 * Walhouse did not write stay: they may be the user's only archive.
 */
final class Sweep {
  private final ClickHouse server;
  private final Table table;
  private final SourceState state;
  private final Storage storage;
  private final Claim claim;

  Sweep(ClickHouse server, Claim claim) {
    this.server = server;
    this.claim = claim;
    table = claim.table();
    state = claim.state();
    storage = claim.storage();
  }

  /**
   * Returns a warning if the table does not show which rows should go.
   *
   * @param beforeRemoval runs only if there are any
   */
  Optional<String> run(Op op, Version version, Runnable beforeRemoval) {
    if (storage.mode() == Mode.LOG || state.route().keepDeleted()) {
      return Optional.empty();
    }
    boolean truncate = op == Op.TRUNCATE;
    boolean apart = !claim.mixesSources();
    if (truncate && !apart) {
      throw new Problem(
          "%s was truncated, and %s does not show which of its rows came from there."
              .formatted(state.origin().table(), table.name()),
          "Delete those rows, run ALTER TABLE %s ADD COLUMN _source LowCardinality(String), and restart."
              .formatted(table.name().quoted()));
    }
    if (!apart) {
      sweptByAll(version)
          .flatMap(all -> doomed(false, all))
          .ifPresent(condition -> remove(condition, beforeRemoval));
    }
    Optional<String> doomed = apart ? doomed(truncate, version) : Optional.empty();
    doomed.ifPresent(condition -> remove(condition + claim.scope(), beforeRemoval));
    return doomed.isPresent()
        ? Optional.empty()
        : Optional.of(
            "The table does not show which rows are left over after a %s of %s, so some may stay. Give it a version column, and if it is shared a column _source."
                .formatted(truncate ? "TRUNCATE" : "copy", state.origin().table()));
  }

  /** A row from before the last copy of every source is stale, whichever of them it came from. */
  private Optional<Version> sweptByAll(Version version) {
    Collection<SourceState> others = claim.others().values();
    return others.isEmpty()
            || !others.stream()
                .allMatch(
                    other -> other.isOfPipeline(state.origin()) && !other.route().keepDeleted())
        ? Optional.empty()
        : Stream.concat(Stream.of(version), others.stream().map(other -> other.progress().swept()))
            .min(Comparator.naturalOrder());
  }

  /** A TRUNCATE follows all rows so far, so it needs no version to tell that they are older. */
  private Optional<String> doomed(boolean truncate, Version version) {
    String column = storage.version() == null ? "" : quote(storage.version().name());
    return switch (storage.versioning()) {
      case FULL -> Optional.of(written() + " AND " + column + " < " + Sql.version(version));
      case SHORT ->
          Optional.of(
              written()
                  + " AND "
                  + column
                  + (truncate ? " <= " : " < ")
                  + Versioning.shorten(version));
      case CLOCK, OTHER -> {
        boolean allOurs = storage.versioning() == Versioning.CLOCK || state.since() == 0;
        yield Optional.ofNullable(storage.sequence())
            .map(
                hidden -> written() + " AND " + quote(hidden.name()) + " < " + Sql.version(version))
            // A copy that began before the column was there has written rows without a version.
            .filter(any -> truncate || state.progress().begunMicros() != 0)
            .or(() -> Optional.of(written()).filter(any -> truncate && allOurs));
      }
    };
  }

  /** The condition for rows that Walhouse wrote. */
  private String written() {
    String column = storage.version() == null ? "" : quote(storage.version().name());
    return switch (storage.versioning()) {
      case FULL -> column + " > 0";
      case SHORT -> column + " >= " + Versioning.SHORT_FLOOR;
      case CLOCK -> column + " >= toDateTime(" + state.since() + ")";
      case OTHER ->
          state.since() == 0 || storage.sequence() == null
              ? "1"
              : quote(storage.sequence().name()) + " > 0";
    };
  }

  private void remove(String condition, Runnable beforeRemoval) {
    String name = table.name().quoted();
    if (!server.exists("SELECT 1 FROM " + name + " WHERE " + condition)) {
      return;
    }
    beforeRemoval.run();
    if (table.shards() != null && storage.deleted() != null && storage.versioning().isWritten()) {
      bury(condition, storage.deleted().name());
      return;
    }
    Ddl ddl = new Ddl(server);
    if (state.since() != 0) {
      // An older row of another tool would come back from under ours.
      String key =
          quoteAll(
              table.columns().stream().filter(Table.Slot::sorts).map(Table.Slot::name).toList());
      String stored = table.shards() == null ? name : table.shards().local().quoted();
      server.execute(
          ddl.delete(
              table,
              "NOT (%s) AND (%s) IN (SELECT %s FROM %s WHERE %s)"
                  .formatted(written(), key, key, stored, condition)));
    }
    server.execute(ddl.delete(table, condition));
  }

  /**
   * Tombstones reach every shard without distributed DDL. Of equal versions, the later one wins.
   */
  private void bury(String condition, String deleted) {
    String columns =
        quoteAll(
            table.columns().stream()
                .filter(Table.Slot::writable)
                .map(Table.Slot::name)
                .filter(column -> !column.equals(deleted))
                .toList());
    String name = table.name().quoted();
    server.execute(
        "INSERT INTO %s (%s, %s) SELECT %s, 1 FROM %s FINAL WHERE %s"
            .formatted(name, columns, quote(deleted), columns, name, condition));
  }

  /** The highest epoch among this source's rows after a version, or 0 if there are none. */
  int epochAbove(Version version) {
    Table.Slot column = storage.version();
    if (column == null || !storage.versioning().isWritten() || claim.mixesSources()) {
      return 0;
    }
    boolean full = storage.versioning() == Versioning.FULL;
    String highest =
        server
            .query(
                "SELECT ifNull(max(%1$s), 0) FROM %2$s WHERE %1$s > %3$s%4$s"
                    .formatted(
                        quote(column.name()),
                        table.name().quoted(),
                        full ? Sql.version(version) : Versioning.shorten(version),
                        claim.scope()))
            .get(0)
            .get(0);
    return highest.equals("0")
        ? 0
        : Math.max(
            1,
            full
                ? Version.parse(highest).epoch()
                : Versioning.epochOf(new BigInteger(highest).longValue()));
  }
}
