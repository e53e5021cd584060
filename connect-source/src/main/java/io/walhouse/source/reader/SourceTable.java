package io.walhouse.source.reader;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.source.api.TableReport;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.replication.SourceReports;
import io.walhouse.source.value.Tuple;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table as the source would replicate it with the given settings. */
public final class SourceTable {
  private final CapturedTable captured;
  private final List<SourceColumn> columns;
  private final String topic;

  SourceTable(CapturedTable captured, CaptureRules rules) {
    this.captured = captured;
    columns =
        captured.columns().stream()
            .map(column -> describe(column, captured.shape().origin(), rules))
            .toList();
    topic = rules.topic(captured.table().name());
  }

  /** A renamed table keeps the masks of its first name. */
  private static SourceColumn describe(Attribute column, TableOrigin origin, CaptureRules rules) {
    return new SourceColumn(
        column.name(),
        column.type().type(),
        column.type().money(),
        column.type().delimiter(),
        Stream.of(origin.table(), origin.alias())
            .filter(Objects::nonNull)
            .map(table -> rules.mask(table, column.name(), column.modifier() - 4))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null));
  }

  public long oid() {
    return captured.table().oid();
  }

  public TableName name() {
    return captured.table().name();
  }

  public String topic() {
    return topic;
  }

  /** Before the mapper. */
  public Shape shape() {
    return captured.shape();
  }

  /** What a source that runs with these settings would report. */
  public TableReport report() {
    return SourceReports.of(oid(), captured.fingerprint());
  }

  /** In the order of a row's values. */
  public List<SourceColumn> columns() {
    return columns;
  }

  public List<SourceColumn> keyColumns() {
    return Arrays.stream(shape().keyIndexes()).mapToObj(columns::get).toList();
  }

  public boolean isKeyless() {
    return captured.isKeyless();
  }

  /** The values that a backfill would send for a row of a {@link PostgresRowReader}. */
  public @Nullable Object[] decode(String[] texts) {
    @Nullable Object[] row = new Object[columns.size()];
    for (int column = 0; column < row.length; column++) {
      if (!texts[column].equals(ByteStrings.NULL)) {
        row[column] = captured.decode(column, Tuple.of(texts[column].getBytes(ISO_8859_1)), 0);
      }
    }
    return row;
  }

  CapturedTable captured() {
    return captured;
  }
}
