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
  private final Set<Long> known;
  private final Map<Long, TableName> aliases;

  TableInventory(
      List<CatalogRelation> roots,
      CaptureRules rules,
      Publication publication,
      CatalogWatcher.Remembered remembered) {
    known = remembered.known();
    this.rules = rules;
    this.publication = publication;
    this.roots = roots;
    names = roots.stream().map(CatalogRelation::name).collect(toSet());
    aliases = new HashMap<>(remembered.firstNames());
    aliases.values().removeAll(names);
  }

  void publishWith(PublicationPlanner planner) {
    planner.publish(roots, this::isWanted, this::isRequired);
  }

  List<CatalogRelation> all() {
    return roots;
  }

  List<CatalogRelation> wanted() {
    return roots.stream().filter(this::isWanted).toList();
  }

  List<CatalogRelation> wantedIn(Publication covering) {
    return wanted().stream().filter(root -> covering.covers(root) && !root.hypertable()).toList();
  }

  CatalogWatcher.Reading reading(
      List<PublishedTable> tables,
      PublicationPlanner planner,
      CatalogWatcher.Problems problems,
      Expressions expressions) {
    Map<Long, CatalogWatcher.Unpublished> unpublished = new HashMap<>(planner.unpublished());
    tables.stream()
        .filter(
            table ->
                table.parts().stream()
                    .anyMatch(part -> Expressions.UNKNOWN_FILTER.equals(part.filter())))
        .forEach(
            table ->
                unpublished.put(
                    table.oid(),
                    new CatalogWatcher.Unpublished(
                        table.name(),
                        "Its row filter cannot be read while another session has locked it.")));
    Set<Long> oids =
        roots.stream().flatMap(CatalogRelation::family).map(CatalogRelation::oid).collect(toSet());
    return new CatalogWatcher.Reading(
        tables,
        aliases,
        names,
        oids,
        publication.ours() && rules.takesOtherTables(),
        publication.publicationVersion(),
        unpublished,
        problems,
        expressions.found());
  }

  /** A table that Walhouse found by itself must not leave in silence either. */
  private boolean isRequired(CatalogRelation root) {
    return isNamed(root) || (publication.ours() && known.contains(root.oid()));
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
