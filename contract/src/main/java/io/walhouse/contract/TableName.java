package io.walhouse.contract;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/** A source table's name. The schema is empty for a source that has none. */
public record TableName(String schema, String name) {

  /** The name of its destination when no mapper gives one. */
  public String defaultDestination() {
    return schema.isEmpty() || schema.equals("public") ? name : schema + "_" + name;
  }

  /** As users write it: without the schema where that is public. */
  public String brief() {
    return schema.equals("public") ? name : toString();
  }

  @Override
  public String toString() {
    return schema.isEmpty() ? name : schema + "." + name;
  }

  /** As Postgres' SQL names it. */
  public String quoted() {
    return Stream.of(schema, name)
        .filter(part -> !part.isEmpty())
        .map(part -> '"' + part.replace("\"", "\"\"") + '"')
        .collect(joining("."));
  }
}
