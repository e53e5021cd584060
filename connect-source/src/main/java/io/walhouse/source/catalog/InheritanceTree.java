package io.walhouse.source.catalog;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import java.util.List;
import java.util.Set;

/**
 * A table with children by INHERITS, whose rows are those of all its descendants. No constraint
 * spans them, so equal keys can occur in several.
 *
 * @param key the parent's key, if the children are to share it. Otherwise it is empty, and every
 *     member needs REPLICA IDENTITY FULL.
 */
record InheritanceTree(CatalogRelation root, List<String> key) {

  /** A new child does not change the key, until it has been given an identity like the others'. */
  static InheritanceTree of(CatalogRelation root) {
    List<CatalogRelation> members = root.leaves();
    boolean keyed =
        root.identity() != 'n'
            && (members.stream().anyMatch(CatalogRelation::hasKeyIdentity)
                || members.stream()
                    .filter(CatalogRelation::hasFullIdentity)
                    .allMatch(member -> sameColumns(member.key(), root.key())));
    return new InheritanceTree(root, keyed ? root.key() : List.of());
  }

  /** Whether the member's changes say which of the parent's rows they are about. */
  boolean fits(CatalogRelation member) {
    return key.isEmpty() ? !member.hasKeyIdentity() : sameColumns(member.key(), key);
  }

  ActionableException problem(List<CatalogRelation> unfit) {
    String names = unfit.stream().map(member -> member.name().toString()).collect(joining(", "));
    return ActionableException.fixedInPostgres(
        "Table %s includes the rows of its children by INHERITS, but there is no replica identity that all of them share (see %s)."
            .formatted(root.name(), names),
        "Give the parent and every child the same primary key, or run:",
        root.fullIdentitySql());
  }

  private static boolean sameColumns(List<String> one, List<String> other) {
    return Set.copyOf(one).equals(Set.copyOf(other));
  }
}
