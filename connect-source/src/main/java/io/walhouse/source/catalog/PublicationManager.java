package io.walhouse.source.catalog;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.ServerNotReadyException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the wanted tables in the publication. It never publishes a table without a replica
 * identity, whose updates would start to fail, and never rewrites an entry that is there.
 */
final class PublicationManager {
  private static final Logger LOG = LoggerFactory.getLogger(PublicationManager.class);
  private static final String HEARTBEAT_TABLE = "_heartbeat";

  private final PostgresSession session;
  private final CaptureRules rules;
  private final Publication publication;
  private final PublicationLockTimeout locks;
  private final UnsupportedTables refusals;
  private final List<PublicationObstacle> obstacles = new ArrayList<>();
  private final Map<Long, CatalogWatcher.Unpublished> unpublished = new HashMap<>();
  private final Set<Long> done = new HashSet<>();
  private final @Nullable List<PublicationDryRun.Step> planned;
  private boolean altered;
  private boolean blocked;

  /** Given a list, it notes its statements there and runs none. */
  PublicationManager(
      PostgresSession session,
      CaptureRules rules,
      Publication publication,
      PublicationLockTimeout locks,
      @Nullable List<PublicationDryRun.Step> planned) {
    this.planned = planned;
    this.session = session;
    this.rules = rules;
    this.publication = publication;
    this.locks = locks;
    refusals = new UnsupportedTables(session.version());
    locks.forget();
  }

  void publish(List<CatalogRelation> roots, Predicate<CatalogRelation> wanted) {
    if (publication.ours()) {
      roots.stream().flatMap(CatalogRelation::family).forEach(this::withdrawIfHarmful);
    }
    for (CatalogRelation root : roots) {
      boolean adds = rules.namesTables() || (publication.ours() && isDiscovered(root));
      if (wanted.test(root) && (adds || publication.covers(root))) {
        complete(root, adds);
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

  private static boolean isDiscovered(CatalogRelation root) {
    return root.logged() && !root.builtIn() && !root.name().name().equals(HEARTBEAT_TABLE);
  }

  private boolean accepts(CatalogRelation leaf) {
    return leaf.isPublishable(session.version());
  }

  private void withdrawIfHarmful(CatalogRelation relation) {
    List<CatalogRelation> covered = relation.partitioned() ? relation.leaves() : List.of(relation);
    if (publication.entries().containsKey(relation.oid())
        && !covered.stream().allMatch(leaf -> leaf.foreign() || accepts(leaf))) {
      alter("DROP", relation, relation, true);
    }
  }

  /** A table is replicated with all its rows, or not at all. */
  private void complete(CatalogRelation root, boolean adds) {
    Set<Long> published =
        publication.parts(root).stream().map(PublishedTable.Part::oid).collect(toSet());
    List<CatalogRelation> missing =
        root.leaves().stream().filter(leaf -> !published.contains(leaf.oid())).toList();
    // A publication of the user's own may list only some partitions.
    if (!adds && root.partitioned() && !publication.includes(root)) {
      return;
    }
    List<ActionableException> problems = refusals.of(root, missing);
    if (!problems.isEmpty()) {
      problems.forEach(problem -> refuse(root, problem));
    } else if (root.partitioned()
        && root.hasKeyIdentity()
        && session.version() >= 13
        && !publication.covers(root)) {
      // A root's key binds future partitions too. Without one, each leaf is vetted as it appears.
      alter("ADD", root, root, adds);
    } else {
      missing.forEach(leaf -> alter("ADD", leaf, root, adds));
    }
  }

  private void refuse(CatalogRelation root, ActionableException problem) {
    boolean stops = rules.namesTables() || publication.covers(root);
    obstacles.add(new PublicationObstacle(problem, stops));
    if (stops) {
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
        "ALTER PUBLICATION %s %s TABLE ONLY %s%s"
            .formatted(
                PostgresSql.name(rules.publication()),
                action,
                PostgresSql.name(relation.name()),
                parent == null || parent.filter() == null
                    ? ""
                    : " WHERE (" + parent.filter() + ")");
    String what = "Table " + relation.name() + " is not in publication " + rules.publication();
    if (!allowed || !rules.managesPublication()) {
      refuse(root, new ActionableException(what + ".", "Run: " + sql + ";"));
      return;
    }
    if (planned != null) {
      planned.add(new PublicationDryRun.Step(sql, relation, adds));
      done.add(relation.oid());
      return;
    }
    try {
      if (run(sql, relation)) {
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
          new ActionableException(
              what + ": " + e.getMessage() + ".", "As its owner, run: " + sql + ";", e));
    }
  }

  /** False if something was in the way that will pass. */
  private boolean run(String sql, CatalogRelation relation) {
    String timeout = locks.timeout(relation.oid()).orElse(null);
    if (timeout == null) {
      return false;
    }
    try {
      session.execute("BEGIN; " + timeout + "; " + sql + "; COMMIT");
      LOG.info("Ran {}", sql);
      return true;
    } catch (PostgresException e) {
      if (e.isUnreachable()) {
        throw new ServerNotReadyException("Postgres is unavailable: " + e.getMessage());
      }
      session.execute("ROLLBACK");
      if (e.isTransient() || e.isOutdatedName() || e.isDuplicate()) {
        return false;
      }
      throw e;
    }
  }
}
