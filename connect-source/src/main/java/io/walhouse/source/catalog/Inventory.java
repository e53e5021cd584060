package io.walhouse.source.catalog;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.Session;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All tables of the database, and which of them the settings ask for. */
final class Inventory {
  private final Rules rules;
  private final Publication publication;
  private final List<Node> roots;
  private final Set<TableName> names;
  private final Map<Long, TableName> aliases;

  /** {@code firstNames} are the names that tables were found under. */
  Inventory(
      Session session, Rules rules, Publication publication, Map<Long, TableName> firstNames) {
    this.rules = rules;
    this.publication = publication;
    roots = Node.roots(session, publication);
    names = roots.stream().map(Node::name).collect(toSet());
    aliases = new HashMap<>(firstNames);
    aliases.values().removeAll(names);
  }

  void publishWith(Publisher publisher) {
    publisher.publish(roots, this::isWanted);
  }

  List<Node> wantedIn(Publication covering) {
    return roots.stream()
        .filter(this::isWanted)
        .filter(root -> covering.covers(root) && !root.hypertable())
        .toList();
  }

  Catalog.Reading reading(List<Table> tables, Publisher publisher) {
    Set<Long> oids = roots.stream().flatMap(Node::family).map(Node::oid).collect(toSet());
    return new Catalog.Reading(
        tables,
        aliases,
        names,
        oids,
        publication.ours() && !rules.namesTables(),
        publication.edition(),
        publisher.unpublished());
  }

  private boolean isWanted(Node root) {
    TableName alias = aliases.get(root.oid());
    return rules.wants(root.name()) || (alias != null && rules.wants(alias));
  }
}
