package io.walhouse.source.catalog;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Problem;
import io.walhouse.source.postgres.NotYetException;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.postgres.Sql;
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
final class Publisher {
  private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);
  private static final String HEARTBEAT_TABLE = "_heartbeat";

  private final Session session;
  private final Rules rules;
  private final Publication publication;
  private final Locks locks;
  private final Refusals refusals;
  private final List<Obstacle> obstacles = new ArrayList<>();
  private final Map<Long, Catalog.Unpublished> unpublished = new HashMap<>();
  private final Set<Long> done = new HashSet<>();
  private final @Nullable List<Rehearsal.Step> planned;
  private boolean altered;
  private boolean blocked;

  /** Given a list, it notes its statements there and runs none. */
  Publisher(
      Session session,
      Rules rules,
      Publication publication,
      Locks locks,
      @Nullable List<Rehearsal.Step> planned) {
    this.planned = planned;
    this.session = session;
    this.rules = rules;
    this.publication = publication;
    this.locks = locks;
    refusals = new Refusals(session.version());
    locks.forget();
  }

  void publish(List<Node> roots, Predicate<Node> wanted) {
    if (publication.ours()) {
      roots.stream().flatMap(Node::family).forEach(this::withdrawIfHarmful);
    }
    for (Node root : roots) {
      boolean adds = rules.namesTables() || (publication.ours() && isDiscovered(root));
      if (wanted.test(root) && (adds || publication.covers(root))) {
        complete(root, adds);
      }
    }
  }

  List<Obstacle> obstacles() {
    return obstacles;
  }

  /** The tables that must be published, and are not yet, by OID. */
  Map<Long, Catalog.Unpublished> unpublished() {
    return unpublished;
  }

  boolean altered() {
    return altered;
  }

  /** Whether a lock was in the way, so that it is worth trying again. */
  boolean blocked() {
    return blocked;
  }

  private static boolean isDiscovered(Node root) {
    return root.logged() && !root.builtIn() && !root.name().name().equals(HEARTBEAT_TABLE);
  }

  private boolean accepts(Node leaf) {
    return leaf.isPublishable(session.version());
  }

  private void withdrawIfHarmful(Node node) {
    List<Node> covered = node.partitioned() ? node.leaves() : List.of(node);
    if (publication.entries().containsKey(node.oid())
        && !covered.stream().allMatch(leaf -> leaf.foreign() || accepts(leaf))) {
      alter("DROP", node, node, true);
    }
  }

  /** A table is replicated with all its rows, or not at all. */
  private void complete(Node root, boolean adds) {
    Set<Long> published = publication.parts(root).stream().map(Table.Part::oid).collect(toSet());
    List<Node> missing =
        root.leaves().stream().filter(leaf -> !published.contains(leaf.oid())).toList();
    // A publication of the user's own may list only some partitions.
    if (!adds && root.partitioned() && !publication.includes(root)) {
      return;
    }
    List<Problem> problems = refusals.of(root, missing);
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

  private void refuse(Node root, Problem problem) {
    boolean stops = rules.namesTables() || publication.covers(root);
    obstacles.add(new Obstacle(problem, stops));
    if (stops) {
      await(root, String.valueOf(problem.getMessage()));
    }
  }

  private void await(Node root, String reason) {
    unpublished.putIfAbsent(root.oid(), new Catalog.Unpublished(root.name(), reason));
  }

  private void alter(String action, Node node, Node root, boolean allowed) {
    if (done.contains(node.oid())) {
      return;
    }
    boolean adds = action.equals("ADD");
    // A later child must not show rows that its parent's row filter holds back.
    Publication.Listing parent =
        adds && root.inherited() ? publication.entries().get(root.oid()) : null;
    String sql =
        "ALTER PUBLICATION %s %s TABLE ONLY %s%s"
            .formatted(
                Sql.name(rules.publication()),
                action,
                Sql.name(node.name()),
                parent == null || parent.filter() == null
                    ? ""
                    : " WHERE (" + parent.filter() + ")");
    String what = "Table " + node.name() + " is not in publication " + rules.publication();
    if (!allowed || !rules.managesPublication()) {
      refuse(root, new Problem(what + ".", "Run: " + sql + ";"));
      return;
    }
    if (planned != null) {
      planned.add(new Rehearsal.Step(sql, node, adds));
      done.add(node.oid());
      return;
    }
    try {
      if (run(sql, node)) {
        altered = true;
        done.add(node.oid());
      } else {
        blocked = true;
        if (adds) {
          await(root, what + " yet, since another session has locked it.");
        }
      }
    } catch (PostgresException e) {
      refuse(
          root,
          new Problem(what + ": " + e.getMessage() + ".", "As its owner, run: " + sql + ";", e));
    }
  }

  /** False if something was in the way that will pass. */
  private boolean run(String sql, Node node) {
    String timeout = locks.timeout(node.oid()).orElse(null);
    if (timeout == null) {
      return false;
    }
    try {
      session.execute("BEGIN; " + timeout + "; " + sql + "; COMMIT");
      LOG.info("Ran {}", sql);
      return true;
    } catch (PostgresException e) {
      if (e.isUnreachable()) {
        throw new NotYetException("Postgres is unavailable: " + e.getMessage());
      }
      session.execute("ROLLBACK");
      if (e.isPassing() || e.isOutdatedName() || e.isDuplicate()) {
        return false;
      }
      throw e;
    }
  }
}
