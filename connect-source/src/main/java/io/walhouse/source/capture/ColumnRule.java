package io.walhouse.source.capture;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.DataType;
import io.walhouse.contract.TableName;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.text.ValueDecoder;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.state.TableFingerprint;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the publication's column list and Debezium's filters and masks do to one column.
 *
 * @param decoder null for a column that is left out
 * @param digest see {@link TableFingerprint.Column}
 */
record ColumnRule(@Nullable ValueDecoder decoder, String digest) {
  private static final Set<ValueKind> MASKABLE =
      EnumSet.of(ValueKind.TEXT, ValueKind.JSON, ValueKind.ENUM);
  private static final String PROBE = "probe".repeat(1000);
  private static final int VARCHAR_HEADER = 4;

  static ColumnRule of(
      PublishedTable table, Attribute column, List<TableName> names, CaptureRules rules) {
    if (column.isSystem()) {
      return new ColumnRule(column.type().decoder(), "");
    }
    boolean inKey = table.key().contains(column.name());
    String subject = "column " + column.name() + " of " + table.name();
    if (!column.published()
        || rules.excludes(names, column.name())
        || table.relatives().stream().anyMatch(name -> rules.hides(name, column.name()))) {
      if (inKey) {
        throw new ActionableException(
            "The filters leave out " + subject + ", which is part of its key.",
            "Include the column, or mask it with column.mask.hash.");
      }
      return new ColumnRule(null, TableFingerprint.Column.HIDDEN);
    }
    int length = column.modifier() - VARCHAR_HEADER;
    UnaryOperator<String> mask =
        Stream.concat(names.stream(), table.relatives().stream())
            .map(name -> rules.mask(name, column.name(), length))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    if (mask == null) {
      return new ColumnRule(column.type().decoder(), "");
    }
    DataType type = column.type().type();
    if (type.array() || !MASKABLE.contains(type.kind())) {
      throw new ActionableException(
          "A mask applies to " + subject + ", which is not text.",
          "Leave the column out with column.exclude.list instead.");
    }
    if (inKey && mask.apply(PROBE + 1).equals(mask.apply(PROBE + 2))) {
      throw new ActionableException(
          "The mask of " + subject + " would merge different keys.",
          "Use column.mask.hash for it.");
    }
    return new ColumnRule(
        (text, from, to) -> ByteSlice.of(mask.apply(new String(text, from, to - from, UTF_8))),
        Integer.toHexString(mask.apply(PROBE).hashCode()));
  }
}
