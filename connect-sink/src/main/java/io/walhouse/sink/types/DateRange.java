package io.walhouse.sink.types;

import io.walhouse.sink.client.ClickHouseClient;
import java.time.LocalDate;
import java.util.List;

/** The years that a server's Date32 and DateTime64 can hold. Newer servers hold more. */
public enum DateRange {
  NARROW(1900, 2299),
  WIDE(0, 9999);

  /** The first day and last second of the wide range. An older server shows its own limits. */
  private static final String PROBE =
      "SELECT toString(day), toString(time) FROM format(RowBinary, 'day Date32, time DateTime64(0, \\'UTC\\')', unhex('5805F5FF7F41F4FF3A000000'))";

  private final long firstDay;
  private final long lastDay;

  DateRange(int firstYear, int lastYear) {
    firstDay = LocalDate.of(firstYear, 1, 1).toEpochDay();
    lastDay = LocalDate.of(lastYear, 12, 31).toEpochDay();
  }

  /** Asks the server. */
  public static DateRange of(ClickHouseClient server) {
    return server.query(PROBE).get(0).equals(List.of("0000-01-01", "9999-12-31 23:59:59"))
        ? WIDE
        : NARROW;
  }

  /** In days since 1970. */
  public long firstDay() {
    return firstDay;
  }

  /** In days since 1970. */
  public long lastDay() {
    return lastDay;
  }
}
