package io.walhouse.contract;

/** How the rows of a table are told apart, and what a change's {@code before} holds. */
public enum RowIdentity {
  /** By key. A delete's {@code before} holds the key alone, and an update has none. */
  KEY,
  /** By key, and updates and deletes carry the whole old row. */
  KEY_AND_OLD_ROW,
  /**
   * By all values, and equal rows may repeat. Updates and deletes carry the whole old row, and
   * every change has a version of its own, so a sum of +1 and -1 gives the table.
   */
  WHOLE_ROW,
  /** Not at all: the changes can only be appended. */
  NONE
}
