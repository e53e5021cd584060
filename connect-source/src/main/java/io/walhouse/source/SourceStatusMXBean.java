package io.walhouse.source;

import io.walhouse.contract.TableHold;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The source on JMX. A number is -1 until it is known. */
public interface SourceStatusMXBean {
  /** Why nothing is being streamed, or null. */
  @Nullable String getWaitingFor();

  long getLagMillis();

  long getRetainedBytes();

  long getActiveBackfills();

  long getHeldTables();

  /** The tables that the source holds, with their causes and fixes. */
  List<TableHold> getHolds();
}
