package io.walhouse.source.capture;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TypeWidening;
import io.walhouse.source.state.TableFingerprint;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Whether a change from one fingerprint to the next needs a backfill. It does, unless the catalog
 * proves that no row has changed.
 *
 * @param reason why the whole table must be copied again, or null
 * @param newParts new partitions, which may already hold rows
 */
record SchemaDiff(@Nullable String reason, List<Long> newParts) {

  /** {@code replicated} are the tables that were known beside {@code old}. */
  static SchemaDiff between(
      TableFingerprint old, CapturedTable captured, Set<Long> replicated, CaptureRules rules) {

    Set<Long> known =
        old.parts().stream().map(PublishedTable.Part::oid).collect(Collectors.toSet());
    List<Long> newParts =
        captured.table().parts().stream()
            .map(PublishedTable.Part::oid)
            .filter(oid -> !known.contains(oid))
            .toList();
    // The earlier deletes of such a table, still in the WAL, may hit rows of other partitions.
    return new SchemaDiff(
        Collections.disjoint(newParts, replicated)
            ? reason(old, captured, rules)
            : "a replicated table became its partition",
        newParts);
  }

  /** Whether some of the table's rows are published now that were not, or not in this way. */
  static boolean publishesMore(@Nullable TableFingerprint old, TableFingerprint now) {
    Map<Long, PublishedTable.Part> before =
        old == null
            ? Map.of()
            : old.parts().stream()
                .collect(Collectors.toMap(PublishedTable.Part::oid, part -> part));
    return now.parts().stream()
        .anyMatch(
            part -> {
              PublishedTable.Part was = before.get(part.oid());
              return was == null
                  || !was.membership().equals(part.membership())
                  || hasNewPublicationOptions(was, part);
            });
  }

  private static boolean hasNewPublicationOptions(
      PublishedTable.Part before, PublishedTable.Part now) {
    return before.terms() != null && !before.terms().equals(now.terms());
  }

  private static @Nullable String reason(
      TableFingerprint old, CapturedTable captured, CaptureRules rules) {
    TableFingerprint now = captured.fingerprint();
    PublishedTable table = captured.table();
    TableName mapped = now.firstName();
    if (!old.name().equals(now.name()) && !rules.namesDestinations(mapped)) {
      return "it was renamed";
    }
    if (!old.mapping().equals(now.mapping())) {
      return "its mapping changed";
    }
    if (!old.key().equals(now.key())) {
      return "its key changed";
    }
    Map<Long, PublishedTable.Part> parts =
        now.parts().stream().collect(Collectors.toMap(PublishedTable.Part::oid, part -> part));
    boolean rewritten = false;
    boolean converted = false;
    for (PublishedTable.Part before : old.parts()) {
      PublishedTable.Part part = parts.get(before.oid());
      if (part == null || !part.membership().equals(before.membership())) {
        return "its partitions or its publication entry changed";
      }
      if (hasNewPublicationOptions(before, part)) {
        return "its publication was altered, or it left a published schema, which may have hidden changes";
      }
      boolean altered =
          part.file() != before.file() && (part.toast() == 0 || part.toast() != before.toast());
      if (altered && !part.listed()) {
        return "it was rewritten, and may have been unlogged";
      }
      rewritten |= part.file() != before.file();
      converted |= altered;
    }
    if (rewritten && table.silentTruncate()) {
      return "it may have been truncated";
    }
    if (rules.sharesDestination(mapped)
        && losesColumnName(old, now, name -> rules.reads(mapped, name))) {
      return "it shares a destination, and a column was dropped or renamed";
    }
    for (Attribute attribute : table.attributes()) {
      if (captured.namesOf(attribute).anyMatch(name -> rules.reads(mapped, name))
          && hasNewValues(old, now, attribute, rewritten, converted)) {
        return "the values of column " + attribute.name() + " changed";
      }
    }
    return null;
  }

  private static boolean losesColumnName(
      TableFingerprint old, TableFingerprint now, Predicate<String> read) {
    return old.columns().stream()
        .filter(
            column ->
                !column.rule().equals(TableFingerprint.Column.HIDDEN) && read.test(column.name()))
        .anyMatch(
            column ->
                now.column(column.id())
                    .filter(
                        same ->
                            same.name().equals(column.name())
                                && !same.rule().equals(TableFingerprint.Column.HIDDEN))
                    .isEmpty());
  }

  /** {@code converted} is false where the rows were rewritten, but provably not by ALTER TABLE. */
  private static boolean hasNewValues(
      TableFingerprint old,
      TableFingerprint now,
      Attribute attribute,
      boolean rewritten,
      boolean converted) {
    TableFingerprint.Column column = now.column(attribute.id()).orElseThrow();
    TableFingerprint.Column before = old.column(attribute.id()).orElse(null);
    if (column.rule().equals(TableFingerprint.Column.HIDDEN)) {
      return false;
    }
    if (old.columns().stream()
        .anyMatch(other -> other.name().equals(column.name()) && other.id() != column.id())) {
      return true;
    }
    if (before == null) {
      // A column that came and went unseen may have had this name in WAL that is still to be read.
      long added = ids(now).stream().filter(id -> id > old.lastAttribute()).count();
      return rewritten
          || attribute.filled()
          || attribute.isGenerated()
          || added < now.lastAttribute() - old.lastAttribute();
    }
    List<String> labels = attribute.type().labels();
    return ((converted || column.generated()) && column.revision() != before.revision())
        || column.generated() != before.generated()
        || !column.rule().equals(before.rule())
        || column.form() != before.form()
        || !TypeWidening.keepsValues(
            before.type(), before.modifier(), column.type(), column.modifier())
        || labels.subList(0, Math.min(before.labels(), labels.size())).hashCode()
            != before.labelDigest();
  }

  /** Filters and masks go by name, so a rename would silently lift them. */
  static void refuseExposure(TableFingerprint old, TableFingerprint now) {
    for (TableFingerprint.Column column : now.columns()) {
      TableFingerprint.Column before = old.column(column.id()).orElse(column);
      if (column.rule().isEmpty()
          && !before.rule().isEmpty()
          && !before.name().equals(column.name())
          && old.columnRules().equals(now.columnRules())) {
        throw new ActionableException(
            "Column %s of %s was filtered or masked, and has been renamed to %s."
                .formatted(before.name(), now.name(), column.name()),
            "Put the new name into the column.* setting, or remove the old one from it.");
      }
    }
  }

  private static List<Integer> ids(TableFingerprint fingerprint) {
    return fingerprint.columns().stream().map(TableFingerprint.Column::id).toList();
  }
}
