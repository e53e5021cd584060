package io.walhouse.diagnostics.verify;

import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.RowVersion;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.state.VersionKind;
import java.math.BigInteger;

/** The version column of a destination, over all stored rows of one source. */
record StoredVersions(ClickHouseClient server, TableLayout layout) {
  /** Whether the column holds positions in the source's history. */
  boolean areWritten() {
    return layout.metadata().versionKind().isWritten();
  }

  /** As the column would hold it. */
  BigInteger of(RowVersion version) {
    return layout.metadata().versionKind() == VersionKind.SHORT
        ? BigInteger.valueOf(VersionKind.shorten(version))
        : new BigInteger(version.toString());
  }

  /** A number that rises with the pipeline's writes. A row from the future is not one of them. */
  BigInteger newest(RowVersion present) {
    return areWritten()
        ? ask("max(" + column() + ")", are("<=", of(present)))
        : ask("count()", "1");
  }

  /** The lowest version above a bound among some rows, or 0. */
  BigInteger firstAbove(BigInteger bound, String rows) {
    return ask("min(" + column() + ")", rows + " AND " + are(">", bound));
  }

  String are(String operator, BigInteger bound) {
    return column() + " " + operator + " toUInt128('" + bound + "')";
  }

  /**
   * A DELETE rewrites parts even when it finds nothing, so this looks first. Returns whether it
   * found any.
   */
  boolean remove(String rows) {
    boolean any = ask("count()", rows).signum() > 0;
    if (any) {
      server.execute(layout.deletion(rows, new DdlStatements(server)));
    }
    return any;
  }

  private BigInteger ask(String aggregate, String rows) {
    return new BigInteger(
        server
            .query(
                "SELECT ifNull(%s, 0) FROM %s WHERE %s"
                    .formatted(aggregate, layout.table().name().quoted(), layout.ofSource(rows)))
            .get(0)
            .get(0));
  }

  private String column() {
    return quote(requireNonNull(layout.metadata().version()).name());
  }
}
