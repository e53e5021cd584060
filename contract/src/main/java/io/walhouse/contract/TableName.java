package io.walhouse.contract;

/** A source table's name. The schema is empty for a source that has none. */
public record TableName(String schema, String name) {

  /** The name of its destination when no mapper gives one. */
  public String defaultDestination() {
    return schema.isEmpty() || schema.equals("public") ? name : schema + "_" + name;
  }

  @Override
  public String toString() {
    return schema.isEmpty() ? name : schema + "." + name;
  }
}
