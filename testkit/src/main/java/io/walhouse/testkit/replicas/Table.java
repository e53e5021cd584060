package io.walhouse.testkit.replicas;

/** The name of a table or view. That of a database has an empty {@code name}. */
record Table(String database, String name) {
  @Override
  public String toString() {
    return database + "." + name;
  }
}
