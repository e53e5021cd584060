package io.walhouse.source.catalog;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All tables of the database, and which of them the settings ask for. */
final class TableInventory {
  private final CaptureRules rules;
  private final Publication publication;
  private final List<CatalogRelation> roots;
  private final Set<TableName> names;
  private final Map<Long, TableName> aliases;

  /** {@code firstNames} are the names that tables were found under. */
  TableInventory(
      List<CatalogRelation> roots,
      CaptureRules rules,
      Publication publication,
      Map<Long, TableName> firstNames) {
    this.rules = rules;
    this.publication = publication;
    this.roots = roots;
    names = roots.stream().map(CatalogRelation::name).collect(toSet());
    aliases = new HashMap<>(firstNames);
    aliases.values().removeAll(names);
  }

  void publishWith(PublicationPlanner planner) {
    planner.publish(roots, this::isWanted, this::isNamed);
  }

  List<CatalogRelation> wantedIn(Publication covering) {
    return roots.stream()
        .filter(this::isWanted)
        .filter(root -> covering.covers(root) && !root.hypertable())
        .toList();
  }

  CatalogWatcher.Reading reading(List<PublishedTable> tables, PublicationPlanner planner) {
    Set<Long> oids =
        roots.stream().flatMap(CatalogRelation::family).map(CatalogRelation::oid).collect(toSet());
    return new CatalogWatcher.Reading(
        tables,
        aliases,
        names,
        oids,
        publication.ours() && rules.takesOtherTables(),
        publication.publicationVersion(),
        planner.unpublished());
  }

  private boolean isNamed(CatalogRelation root) {
    TableName alias = aliases.get(root.oid());
    return rules.names(root.name()) || (alias != null && rules.names(alias));
  }

  private boolean isWanted(CatalogRelation root) {
    TableName alias = aliases.get(root.oid());
    return rules.wants(root.name()) || (alias != null && rules.wants(alias));
  }
}
