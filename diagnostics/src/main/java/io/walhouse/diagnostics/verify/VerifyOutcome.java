package io.walhouse.diagnostics.verify;

import com.fasterxml.jackson.annotation.JsonValue;
import io.walhouse.contract.TableName;
import io.walhouse.source.api.StateReport;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What was found for one destination of a table. Its components are the JSON that is printed.
 *
 * @param connector the source, where there are several
 * @param table {@code *} for a source of which nothing could be compared
 * @param complete false if the comparison stopped early, so that the counts are lower bounds
 * @param differences the first few that were found, also if they have been repaired since
 */
public record VerifyOutcome(
    @Nullable String connector,
    String table,
    @Nullable String destination,
    VerifyOutcome.Status status,
    long rows,
    long missing,
    long extra,
    long differing,
    long kept,
    boolean complete,
    List<VerifyOutcome.Example> differences,
    List<String> notes,
    @Nullable String error) {
  private static final int EXAMPLES = 100;

  /** From best to worst. */
  public enum Status {
    /** The table was replicated once, and the settings leave it out now. It was not compared. */
    LEFT(0),
    EQUAL(0),
    REPAIRED(0),
    UNKNOWN(2),
    DIFFERENT(1);

    private final int exitCode;

    Status(int exitCode) {
      this.exitCode = exitCode;
    }

    public int exitCode() {
      return exitCode;
    }

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** {@code kind} is missing, extra, differing or merged. A merged key counts as missing. */
  record Example(String kind, String key, List<String> columns) {}

  static VerifyOutcome unknown(TableName table, @Nullable String destination, String error) {
    return unknown(table.brief(), destination, error);
  }

  private static VerifyOutcome unknown(String table, @Nullable String destination, String error) {
    return new VerifyOutcome(
        null,
        table,
        destination,
        Status.UNKNOWN,
        0,
        0,
        0,
        0,
        0,
        false,
        List.of(),
        List.of(),
        error);
  }

  static VerifyOutcome left(TableName table) {
    return new VerifyOutcome(
        null,
        table.brief(),
        null,
        Status.LEFT,
        0,
        0,
        0,
        0,
        0,
        false,
        List.of(),
        List.of(
            "It is no longer replicated, so its rows in ClickHouse may be stale. "
                + StateReport.FIX_FOR_LEFT),
        null);
  }

  public static VerifyOutcome unreached(String connector, String error) {
    return unknown("*", null, error).from(connector);
  }

  public VerifyOutcome from(String source) {
    return new VerifyOutcome(
        source,
        table,
        destination,
        status,
        rows,
        missing,
        extra,
        differing,
        kept,
        complete,
        differences,
        notes,
        error);
  }

  /** For a table whose script gives no rows. */
  static VerifyOutcome withoutRows(TableName table) {
    return new VerifyOutcome(
        null,
        table.brief(),
        null,
        Status.EQUAL,
        0,
        0,
        0,
        0,
        0,
        true,
        List.of(),
        List.of("The mapper makes no rows of this table."),
        null);
  }

  static VerifyOutcome of(
      TablePair pair, TableComparison found, Status status, @Nullable String error) {
    return new VerifyOutcome(
        null,
        pair.source().table().name().brief(),
        pair.layout().table().name().toString(),
        status,
        found.rows(),
        count(found, Difference.Kind.MISSING) + count(found, Difference.Kind.MERGED),
        count(found, Difference.Kind.EXTRA),
        count(found, Difference.Kind.DIFFERING),
        found.kept(),
        !found.isCutShort(),
        found.differences().stream()
            .sorted(
                Comparator.comparing((Difference difference) -> difference.label().length())
                    .thenComparing(Difference::label))
            .limit(EXAMPLES)
            .map(
                difference ->
                    new Example(
                        difference.kind().name().toLowerCase(Locale.ROOT),
                        difference.label(),
                        difference.columns()))
            .toList(),
        pair.notes(),
        error);
  }

  private static long count(TableComparison found, Difference.Kind sort) {
    return found.differences().stream().filter(difference -> difference.kind() == sort).count();
  }
}
