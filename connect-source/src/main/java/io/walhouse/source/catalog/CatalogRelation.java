package io.walhouse.source.catalog;

import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.PostgresSql;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table or partition of the database, published or not.
 *
 * @param kind Postgres' relkind
 * @param toast the OID of its TOAST table, or 0
 * @param parents for each table that it is a partition or child of, a text that changes when it is
 *     attached anew
 * @param placement changes when it moves to another schema
 * @param key the columns of its identity index, else of its immediate primary key; empty if the WAL
 *     would lack one
 * @param builtIn whether it belongs to an extension
 * @param unsent its generated columns that the publication does not send
 * @param children its partitions, or its children by INHERITS
 * @param relatives see {@link PublishedTable}
 */
record CatalogRelation(
    long oid,
    TableName name,
    char kind,
    char identity,
    long file,
    long toast,
    boolean partition,
    Map<Long, String> parents,
    String placement,
    List<String> key,
    List<String> partitionColumns,
    boolean logged,
    boolean builtIn,
    boolean hypertable,
    List<String> unsent,
    List<CatalogRelation> children,
    List<TableName> relatives) {

  /**
   * Links each relation to its partitions or children, and returns those that can be replicated as
   * tables of their own.
   */
  static List<CatalogRelation> roots(List<CatalogRelation> relations) {
    Map<Long, CatalogRelation> byOid =
        relations.stream().collect(Collectors.toMap(CatalogRelation::oid, relation -> relation));
    for (CatalogRelation relation : relations) {
      relation.parents().keySet().stream()
          .flatMap(parent -> Stream.ofNullable(byOid.get(parent)))
          .forEach(parent -> parent.children().add(relation));
    }
    for (CatalogRelation parent : relations.stream().filter(CatalogRelation::inherited).toList()) {
      parent
          .family()
          .skip(1)
          .forEach(
              descendant -> {
                parent.relatives().add(descendant.name());
                descendant.relatives().add(parent.name());
              });
    }
    return relations.stream()
        .filter(
            relation ->
                !relation.partition() && !relation.foreign() && !relation.isTimescaleInternal())
        .toList();
  }

  boolean partitioned() {
    return kind == 'p';
  }

  boolean foreign() {
    return kind == 'f';
  }

  /** Whether it has children by INHERITS. */
  boolean inherited() {
    return !partitioned() && !children.isEmpty();
  }

  @Override
  public boolean hypertable() {
    return hypertable || children.stream().anyMatch(CatalogRelation::isTimescaleInternal);
  }

  private boolean isTimescaleInternal() {
    return name.schema().startsWith("_timescaledb_");
  }

  /** This relation and all its descendants. A child with several parents appears once. */
  Stream<CatalogRelation> family() {
    Map<Long, CatalogRelation> found = new LinkedHashMap<>();
    collect(found);
    return found.values().stream();
  }

  private void collect(Map<Long, CatalogRelation> found) {
    if (found.putIfAbsent(oid, this) == null) {
      children.forEach(child -> child.collect(found));
    }
  }

  /** The relations of its family that hold rows. */
  List<CatalogRelation> leaves() {
    return family().filter(relation -> !relation.partitioned()).toList();
  }

  boolean hasFullIdentity() {
    return identity == 'f';
  }

  boolean hasKeyIdentity() {
    return identity != 'f' && identity != 'n' && !key.isEmpty();
  }

  /** Whether this leaf could be replicated, and the application's updates would still succeed. */
  boolean isPublishable(int version) {
    return hasKeyIdentity() || (hasFullIdentity() && (version < 18 || unsent.isEmpty()));
  }

  /**
   * The key that these leaves share, if equal keys must land in the same leaf. An empty list stands
   * for a table that needs no key; no list, for keys that do not tell its rows apart.
   */
  Optional<List<String>> sharedKey(List<CatalogRelation> leaves) {
    Set<List<String>> keys =
        leaves.stream()
            .filter(CatalogRelation::hasKeyIdentity)
            .map(CatalogRelation::key)
            .collect(Collectors.toSet());
    if (keys.isEmpty() || keys.equals(Set.of(key))) {
      return Optional.of(key);
    }
    return keys.stream()
        .findFirst()
        .filter(
            shared ->
                leaves.stream().allMatch(leaf -> leaf.key().equals(shared))
                    && family()
                        .allMatch(relation -> shared.containsAll(relation.partitionColumns())));
  }

  /**
   * The statements that give each of its leaves REPLICA IDENTITY FULL. Postgres does not pass that
   * on to them.
   */
  String[] fullIdentitySql() {
    return leaves().stream()
        .filter(leaf -> !leaf.hasFullIdentity())
        .map(leaf -> leaf.identitySql("FULL"))
        .toArray(String[]::new);
  }

  String identitySql(String newIdentity) {
    return "ALTER TABLE " + PostgresSql.name(name) + " REPLICA IDENTITY " + newIdentity;
  }
}
