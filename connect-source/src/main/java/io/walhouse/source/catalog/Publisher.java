package io.walhouse.source.catalog;

import io.walhouse.contract.Problem;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.postgres.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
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
  private final List<Problem> obstacles = new ArrayList<>();
  private final @Nullable List<Rehearsal.Step> planned;
  private boolean altered;
  private boolean blocked;

  Publisher(Session session, Rules rules, Publication publication) {
    this(session, rules, publication, null);
  }

  /** Given a list, it notes its statements there and runs none. */
  Publisher(
      Session session,
      Rules rules,
      Publication publication,
      @Nullable List<Rehearsal.Step> planned) {
    this.planned = planned;
    this.session = session;
    this.rules = rules;
    this.publication = publication;
  }

  void publish(List<Node> roots, Predicate<Node> wanted) {
    if (publication.ours()) {
      roots.stream().flatMap(Node::family).forEach(this::withdrawIfHarmful);
    }
    if (rules.namesTables()) {
      roots.stream().filter(wanted).forEach(this::add);
    } else if (publication.ours()) {
      roots.stream()
          .filter(
              root ->
                  root.logged() && !root.builtIn() && !root.name().name().equals(HEARTBEAT_TABLE))
          .filter(wanted)
          .forEach(this::add);
    }
  }

  /** Why some wanted tables are not published. */
  List<Problem> obstacles() {
    return obstacles;
  }

  boolean altered() {
    return altered;
  }

  /** Whether a lock was in the way, so that it is worth trying again. */
  boolean blocked() {
    return blocked;
  }

  private boolean accepts(Node leaf) {
    return leaf.isPublishable(session.version());
  }

  private void withdrawIfHarmful(Node node) {
    if (publication.entries().containsKey(node.oid())
        && !node.leaves().stream().allMatch(this::accepts)) {
      alter("DROP", node);
    }
  }

  private void add(Node root) {
    Set<Long> published =
        publication.parts(root).stream().map(Table.Part::oid).collect(Collectors.toSet());
    List<Node> missing =
        root.leaves().stream().filter(leaf -> !published.contains(leaf.oid())).toList();
    List<Node> unfit = missing.stream().filter(leaf -> !accepts(leaf)).toList();
    unfit.forEach(leaf -> obstacles.add(noIdentity(leaf)));
    // A root's key binds future partitions too. Without one, each leaf is vetted as it appears.
    if (root.partitioned()
        && root.hasKeyIdentity()
        && session.version() >= 13
        && unfit.isEmpty()
        && !publication.covers(root)) {
      alter("ADD", root);
    } else {
      missing.stream().filter(this::accepts).forEach(leaf -> alter("ADD", leaf));
    }
  }

  private void alter(String action, Node node) {
    String sql =
        "ALTER PUBLICATION %s %s TABLE ONLY %s"
            .formatted(Sql.name(rules.publication()), action, Sql.name(node.name()));
    String what = "Table " + node.name() + " is not in publication " + rules.publication();
    if (!rules.managesPublication()) {
      obstacles.add(new Problem(what + ".", "Run: " + sql + ";"));
      return;
    }
    if (planned != null) {
      planned.add(new Rehearsal.Step(sql, node, action.equals("ADD")));
      return;
    }
    try {
      session.execute("BEGIN; SET LOCAL lock_timeout = '200ms'; " + sql + "; COMMIT");
      LOG.info("Ran {}", sql);
      altered = true;
    } catch (PostgresException e) {
      session.execute("ROLLBACK");
      if (e.isPassing() || e.isOutdatedName()) {
        blocked = true;
      } else {
        obstacles.add(
            new Problem(what + ": " + e.getMessage() + ".", "As its owner, run: " + sql + ";", e));
      }
    }
  }

  private Problem noIdentity(Node leaf) {
    String what =
        "Table "
            + leaf.name()
            + " has no usable replica identity, so publishing it would make the application's updates fail.";
    String alter = "ALTER TABLE " + Sql.name(leaf.name()) + " REPLICA IDENTITY ";
    if (!leaf.key().isEmpty()) {
      return new Problem(what, "Run: " + alter + "DEFAULT;");
    }
    String key =
        "Give it a primary key that is not deferrable"
            + (leaf.unsent().isEmpty() ? "" : " and has no generated column");
    return new Problem(
        what,
        session.version() >= 18 && !leaf.unsent().isEmpty()
            ? key + "."
            : key + ", or run: " + alter + "FULL;");
  }
}
