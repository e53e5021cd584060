package io.walhouse.testkit;

import java.util.UUID;

/** Names that no other test uses. */
final class UniqueNames {
  private UniqueNames() {}

  /** Valid without quotes as a database, slot, publication or topic. */
  static String unique() {
    return "test_" + UUID.randomUUID().toString().replace("-", "").substring(0, 12);
  }
}
