package io.walhouse.source.catalog;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.postgres.PostgresException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides which tables to add to the publication or drop from it, and runs no query itself. It
 * never publishes a table without a replica identity, whose updates would start to fail, and never
 * rewrites an entry that is there.
 */
final class PublicationPlanner {

  private static final String HEARTBEAT_TABLE = "_heartbeat";

  private final int serverVersion;
  private final CaptureRules rules;
  private final Publication publication;
  private final Executor executor;
  private final UnsupportedTables unsupported;
  private final List<PublicationObstacle> obstacles = new ArrayList<>();
  private final Map<Long, CatalogWatcher.Unpublished> unpublished = new HashMap<>();
  private final Set<Long> done = new HashSet<>();

  /** The tables that the user has named, and that must therefore be replicated. */
  private final Set<Long> required = new HashSet<>();

  private boolean altered;
  private boolean blocked;

  /** One ALTER PUBLICATION, which adds or drops one table. */
  record Step(String sql, CatalogRelation table, boolean adds) {}

  /** Carries out the steps, or only notes them for a dry run. */
  interface Executor {
    /** Returns false if the step should be tried again later. */
    boolean run(Step step);
  }

  PublicationPlanner(
      CaptureRules rules, Publication publication, int serverVersion, Executor executor) {
    this.rules = rules;
    this.publication = publication;
    this.serverVersion = serverVersion;
    this.executor = executor;
    unsupported = new UnsupportedTables(serverVersion);
  }

  void publish(
      List<CatalogRelation> roots,
      Predicate<CatalogRelation> wanted,
      Predicate<CatalogRelation> named) {
    roots.stream().filter(named).forEach(root -> required.add(root.oid()));
    if (publication.ours()) {
      roots.stream().flatMap(CatalogRelation::family).forEach(this::dropIfUnpublishable);
    }
    for (CatalogRelation root : roots) {
      boolean adds = required.contains(root.oid()) || (publication.ours() && isDiscovered(root));
      if (wanted.test(root) && (adds || publication.covers(root))) {
        addMissingLeaves(root, adds);
      }
    }
  }

  List<PublicationObstacle> obstacles() {
    return obstacles;
  }

  /** The tables that must be published, and are not yet, by OID. */
  Map<Long, CatalogWatcher.Unpublished> unpublished() {
    return unpublished;
  }

  boolean altered() {
    return altered;
  }

  /** Whether a lock was in the way, so that it is worth trying again. */
  boolean blocked() {
    return blocked;
  }

  static boolean isDiscovered(CatalogRelation root) {
    return root.logged() && !root.builtIn() && !root.name().name().equals(HEARTBEAT_TABLE);
  }

  private boolean isPublishable(CatalogRelation leaf) {
    return leaf.isPublishable(serverVersion);
  }

  private void dropIfUnpublishable(CatalogRelation relation) {
    List<CatalogRelation> covered = relation.partitioned() ? relation.leaves() : List.of(relation);
    if (publication.entries().containsKey(relation.oid())
        && !covered.stream().allMatch(leaf -> leaf.foreign() || isPublishable(leaf))) {
      alter("DROP", relation, relation, true);
    }
  }

  /** A table is replicated with all its rows, or not at all. */
  private void addMissingLeaves(CatalogRelation root, boolean adds) {
    Set<Long> published =
        publication.parts(root).stream().map(PublishedTable.Part::oid).collect(toSet());
    List<CatalogRelation> missing =
        root.leaves().stream().filter(leaf -> !published.contains(leaf.oid())).toList();
    // A publication of the user's own may list only some partitions.
    if (!adds && root.partitioned() && !publication.includes(root)) {
      return;
    }
    List<ActionableException> problems = unsupported.of(root, missing);
    if (!problems.isEmpty()) {
      problems.forEach(problem -> refuse(root, problem));
    } else if (root.partitioned()
        && root.hasKeyIdentity()
        && serverVersion >= 13
        && !publication.covers(root)) {
      // A root's key applies to future partitions too. Without one, each new leaf is checked.
      alter("ADD", root, root, adds);
    } else {
      missing.forEach(leaf -> alter("ADD", leaf, root, adds));
    }
  }

  private void refuse(CatalogRelation root, ActionableException problem) {
    boolean holds = required.contains(root.oid()) || publication.covers(root);
    obstacles.add(new PublicationObstacle(root, problem, holds));
    if (holds) {
      await(root, String.valueOf(problem.getMessage()));
    }
  }

  private void await(CatalogRelation root, String reason) {
    unpublished.putIfAbsent(root.oid(), new CatalogWatcher.Unpublished(root.name(), reason));
  }

  private void alter(
      String action, CatalogRelation relation, CatalogRelation root, boolean allowed) {
    if (done.contains(relation.oid())) {
      return;
    }
    boolean adds = action.equals("ADD");
    // A later child must not show rows that its parent's row filter holds back.
    Publication.Listing parent =
        adds && root.inherited() ? publication.entries().get(root.oid()) : null;
    String sql =
        PublicationQueries.alter(rules.publication(), action, relation)
            + (parent == null || parent.filter() == null ? "" : " WHERE (" + parent.filter() + ")");
    if (parent != null && Expressions.UNKNOWN_FILTER.equals(parent.filter())) {
      blocked = true;
      return;
    }
    String what = "Table " + relation.name() + " is not in publication " + rules.publication();
    if (!allowed || !rules.managesPublication()) {
      refuse(root, ActionableException.fixedInPostgres(what + ".", "Run:", sql));
      return;
    }

    try {
      if (executor.run(new Step(sql, relation, adds))) {
        altered = true;
        done.add(relation.oid());
      } else {
        blocked = true;
        if (adds) {
          await(root, what + " yet, since another session has locked it.");
        }
      }
    } catch (PostgresException e) {
      refuse(
          root,
          ActionableException.fixedInPostgres(
              what + ": " + e.getMessage() + ".", "As its owner, run:", sql));
    }
  }
}
