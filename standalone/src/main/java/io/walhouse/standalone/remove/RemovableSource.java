package io.walhouse.standalone.remove;

import io.walhouse.source.StoredOffset;
import io.walhouse.standalone.config.ConnectorSettings;
import java.util.Optional;

/** A source that is to be removed, under the host that keeps its offset. */
public interface RemovableSource extends AutoCloseable {

  ConnectorSettings connector();

  /** Throws if the source runs and only the user can stop it. Changes nothing. */
  void requireStoppable();

  /** Makes sure that it neither reads the slot nor stores an offset any more. */
  void stop() throws InterruptedException;

  /** Empty if it cannot be read without a change, which {@link #stop} then makes. */
  Optional<StoredOffset> offset();

  /** Leaves only the offset's {@link StoredOffset#remainder}. */
  void forget(StoredOffset offset);

  /** Undoes what was needed to reach the offset. Returns what the user may do next. */
  String finish();

  @Override
  void close();
}
