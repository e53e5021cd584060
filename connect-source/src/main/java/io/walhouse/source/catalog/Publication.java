package io.walhouse.source.catalog;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A publication as the catalog shows it, and which tables it covers.
 *
 * @param ours whether Walhouse created it
 * @param entries the tables that it lists by name, by OID
 * @param schemas the entry of each schema that it lists
 */
record Publication(
    PublicationVersion publicationVersion,
    boolean ours,
    boolean allTables,
    boolean viaRoot,
    Map<Long, Publication.Listing> entries,
    Map<String, Long> schemas) {

  /** {@code columns} is empty when the entry has no column list. */
  record Listing(long oid, List<String> columns, @Nullable String filter) {}

  /** The publication as it is right after Walhouse has created it. */
  static Publication empty() {
    return new Publication(new PublicationVersion(0, 0), true, false, false, Map.of(), Map.of());
  }

  long oid() {
    return publicationVersion.oid();
  }

  /** This publication as it would be with these tables added. */
  Publication with(List<CatalogRelation> added) {
    Map<Long, Listing> more = new HashMap<>(entries);
    added.forEach(relation -> more.putIfAbsent(relation.oid(), new Listing(0, List.of(), null)));
    return new Publication(publicationVersion, ours, allTables, viaRoot, more, schemas);
  }

  /** The published leaves at or below a table. */
  List<PublishedTable.Part> parts(CatalogRelation root) {
    Map<Long, PublishedTable.Part> parts = new LinkedHashMap<>();
    Predicate<CatalogRelation> fits =
        root.inherited() ? InheritanceTree.of(root)::fits : leaf -> true;
    collect(root, oid() + "/", null, fits, parts);
    return List.copyOf(parts.values());
  }

  /** {@code top} is the highest partitioned ancestor that the publication includes. */
  private void collect(
      CatalogRelation relation,
      String path,
      @Nullable CatalogRelation top,
      Predicate<CatalogRelation> fits,
      Map<Long, PublishedTable.Part> parts) {
    Listing entry = entries.get(relation.oid());
    CatalogRelation included = top == null && includes(relation) ? relation : top;
    String membership =
        "%s:%s:%s"
            .formatted(
                path,
                entry == null ? "" : entry.oid(),
                schemas.getOrDefault(relation.name().schema(), 0L));
    if (included != null && relation.kind() == 'r' && relation.logged() && fits.test(relation)) {
      parts.putIfAbsent(relation.oid(), part(relation, included, membership));
    }
    for (CatalogRelation child : relation.children()) {
      String below = membership + "/" + child.parents().get(relation.oid());
      collect(child, below, relation.partitioned() ? included : null, fits, parts);
    }
  }

  private PublishedTable.Part part(
      CatalogRelation leaf, CatalogRelation included, String membership) {
    CatalogRelation sender = viaRoot ? included : leaf;
    Listing rule = includesAllOf(sender.name().schema()) ? null : entries.get(sender.oid());
    String filter = rule == null ? null : rule.filter();
    boolean bySchema = !allTables && !entries.containsKey(included.oid());
    return new PublishedTable.Part(
        leaf.oid(),
        leaf.file(),
        leaf.toast(),
        filter == null ? membership : membership + "/" + sender.oid(),
        publicationVersion.written() + (bySchema ? ":" + included.placement() : ""),
        entries.containsKey(leaf.oid()),
        filter);
  }

  boolean includes(CatalogRelation relation) {
    return entries.containsKey(relation.oid()) || includesAllOf(relation.name().schema());
  }

  private boolean includesAllOf(String schema) {
    return allTables || schemas.containsKey(schema);
  }

  boolean covers(CatalogRelation root) {
    return (includes(root) && root.logged()) || (root.partitioned() && !parts(root).isEmpty());
  }

  boolean publishes(CatalogRelation root, String column) {
    return root.family()
        .map(relation -> entries.get(relation.oid()))
        .allMatch(
            entry ->
                entry == null || entry.columns().isEmpty() || entry.columns().contains(column));
  }
}
