package io.walhouse.source.wal;

import java.util.List;

/** The columns that a table had when the following changes were written. */
public record RelationMessage(long oid, boolean fullIdentity, List<RelationMessage.Field> fields) {

  /** {@code identity} is set on the columns that a delete carries. */
  public record Field(String name, long type, int modifier, boolean identity) {}
}
