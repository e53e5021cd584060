package io.walhouse.source.capture;

import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TypeWidening;
import io.walhouse.source.state.TableFingerprint;
import io.walhouse.source.wal.RelationMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Checks a match of fields to columns without trusting any name. A table's fields come in the order
 * of their attribute numbers, and each has its column's type. Often that leaves only one match.
 */
final class FieldOrder {
  /**
   * An attribute number that the table may have had when the relation was sent.
   *
   * @param certain the relation must have a field for it
   */
  private record Candidate(int id, boolean certain, Predicate<RelationMessage.Field> fits) {}

  private final List<Candidate> candidates = new ArrayList<>();

  FieldOrder(PublishedTable table, List<TableFingerprint.Layout> earlier) {
    for (int id : IntStream.rangeClosed(1, table.lastAttribute()).toArray()) {
      List<TableFingerprint.Column> before =
          earlier.stream()
              .flatMap(layout -> layout.columns().stream())
              .filter(old -> old.id() == id)
              .toList();
      Attribute now =
          table.attributes().stream().filter(column -> column.id() == id).findFirst().orElse(null);
      if (now != null) {
        boolean certain =
            before.size() == earlier.size()
                && now.published()
                && !now.isGenerated()
                && before.stream().noneMatch(TableFingerprint.Column::generated);
        candidates.add(new Candidate(id, certain, field -> fits(field, now, before)));
      } else if (!before.isEmpty() || earlier.stream().anyMatch(layout -> endsBefore(layout, id))) {
        // A dropped column may have had any type in the end.
        candidates.add(new Candidate(id, false, field -> true));
      }
    }
  }

  private static boolean fits(
      RelationMessage.Field field, Attribute now, List<TableFingerprint.Column> before) {
    return TypeWidening.keepsValues(field.type(), field.modifier(), now.typeOid(), now.modifier())
        || before.stream().anyMatch(old -> old.type() == field.type());
  }

  private static boolean endsBefore(TableFingerprint.Layout layout, int id) {
    return layout.columns().stream().allMatch(column -> column.id() < id);
  }

  /**
   * Whether every possible match agrees with this one.
   *
   * @param match for each present column's attribute number, its field as in {@link
   *     RelationColumns}
   */
  boolean proves(Map<Integer, Integer> match, List<RelationMessage.Field> fields) {
    boolean[][] heads = possibleHeads(fields, candidates);
    boolean[][] tails = possibleHeads(reversed(fields), reversed(candidates));
    for (int f = 0; f < fields.size(); f++) {
      for (int c = 0; c < candidates.size(); c++) {
        Candidate candidate = candidates.get(c);
        int matched = match.getOrDefault(candidate.id(), RelationColumns.LACKING);
        if (matched != f
            && heads[f][c]
            && tails[fields.size() - f - 1][candidates.size() - c - 1]
            && candidate.fits().test(fields.get(f))
            && (matched != RelationColumns.LACKING || match.containsValue(f))) {
          return false;
        }
      }
    }
    return heads[fields.size()][candidates.size()];
  }

  /** At [f][c]: whether the first f fields can be all that was sent of the first c candidates. */
  private static boolean[][] possibleHeads(
      List<RelationMessage.Field> fields, List<Candidate> candidates) {
    boolean[][] possible = new boolean[fields.size() + 1][candidates.size() + 1];
    possible[0][0] = true;
    for (int c = 1; c <= candidates.size(); c++) {
      Candidate last = candidates.get(c - 1);
      for (int f = 0; f <= fields.size(); f++) {
        possible[f][c] =
            (!last.certain() && possible[f][c - 1])
                || (f > 0 && possible[f - 1][c - 1] && last.fits().test(fields.get(f - 1)));
      }
    }
    return possible;
  }

  private static <T> List<T> reversed(List<T> list) {
    List<T> copy = new ArrayList<>(list);
    Collections.reverse(copy);
    return copy;
  }
}
