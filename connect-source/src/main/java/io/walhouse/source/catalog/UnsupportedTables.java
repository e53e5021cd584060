package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.postgres.PostgresSql;
import java.util.ArrayList;
import java.util.List;

/** Finds the reasons why a table cannot be replicated in full, each with its fix. */
record UnsupportedTables(int version) {
  private static final String LEAVE_OUT = "leave %s out, in the mapper or with table.exclude.list.";

  /** {@code missing} are the leaves that are not yet among the table's parts. */
  List<ActionableException> of(CatalogRelation root, List<CatalogRelation> missing) {
    if (root.hypertable()) {
      return List.of(
          new ActionableException(
              "Table "
                  + root.name()
                  + " is a TimescaleDB hypertable. Its rows live in chunks that are compressed and dropped without changes that Walhouse could follow.",
              "Copy its rows into an ordinary or partitioned table, and "
                  + LEAVE_OUT.formatted(root.name())));
    }
    InheritanceTree tree = root.inherited() ? InheritanceTree.of(root) : null;
    List<ActionableException> problems = new ArrayList<>();
    List<CatalogRelation> unfit = new ArrayList<>();
    for (CatalogRelation leaf : missing) {
      if (leaf.foreign()) {
        problems.add(foreign(root, leaf));
      } else if (!leaf.logged()) {
        problems.add(
            ActionableException.fixedInPostgres(
                "Table " + leaf.name() + " is unlogged, so its changes are not in the WAL.",
                "Run:",
                "ALTER TABLE " + PostgresSql.name(leaf.name()) + " SET LOGGED"));
      } else if (!leaf.isPublishable(version) || (tree != null && !tree.fits(leaf))) {
        unfit.add(leaf);
      }
    }
    if (tree != null && !unfit.isEmpty()) {
      problems.add(tree.problem(unfit));
    } else {
      unfit.forEach(leaf -> problems.add(noIdentity(root, leaf)));
    }
    if (problems.isEmpty()
        && root.partitioned()
        && !missing.isEmpty()
        && root.sharedKey(root.leaves()).isEmpty()) {
      problems.add(differentKeys(root));
    }
    return problems;
  }

  static ActionableException differentKeys(CatalogRelation root) {
    return ActionableException.fixedInPostgres(
        "The partitions of " + root.name() + " have keys that do not tell all of its rows apart.",
        "Give the table a primary key, or run:",
        root.fullIdentitySql());
  }

  private static ActionableException foreign(CatalogRelation root, CatalogRelation leaf) {
    return new ActionableException(
        "Table %s has the foreign table %s as a %s, whose changes are not in this server's WAL."
            .formatted(root.name(), leaf.name(), root.partitioned() ? "partition" : "child"),
        "Take the foreign table out of it, or " + LEAVE_OUT.formatted(root.name()));
  }

  ActionableException noIdentity(CatalogRelation root, CatalogRelation leaf) {
    String what =
        "Table "
            + leaf.name()
            + " has no usable replica identity, so publishing it would make the application's updates fail.";
    if (!leaf.key().isEmpty()) {
      return ActionableException.fixedInPostgres(what, "Run:", leaf.identitySql("DEFAULT"));
    }
    List<CatalogRelation> keyed =
        root.leaves().stream().filter(CatalogRelation::hasKeyIdentity).toList();
    List<String> shared = root.sharedKey(keyed).orElse(List.of());
    if (!keyed.isEmpty() && !shared.isEmpty()) {
      // With FULL, this partition would not fit the others.
      return ActionableException.fixedInPostgres(
          what,
          "Give it the key of the other partitions. Run:",
          "ALTER TABLE %s ADD PRIMARY KEY (%s), REPLICA IDENTITY DEFAULT"
              .formatted(PostgresSql.name(leaf.name()), PostgresSql.names(shared)));
    }
    String key =
        "Give it a primary key that is not deferrable"
            + (leaf.unsent().isEmpty() ? "" : " and has no generated column");
    return version >= 18 && !leaf.unsent().isEmpty()
        ? new ActionableException(what, key + ".")
        : ActionableException.fixedInPostgres(what, key + ", or run:", leaf.identitySql("FULL"));
  }
}
