package io.walhouse.sink.table;

import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.host.DdlChange;

/** Hears what happens to destinations. Called on any sender thread. */
public interface DestinationListener {
  void changed(ClickHouseTableName target, DdlChange change);

  void warn(ClickHouseTableName target, String text);

  /**
   * The destination lacks changes of the source. {@code first} is false if that was reported
   * before.
   */
  void incomplete(ClickHouseTableName target, TableOrigin source, boolean first);

  /** The destination has taken a BEGIN, so what it lacked of the source is on its way. */
  void begun(ClickHouseTableName target, TableOrigin source);
}
