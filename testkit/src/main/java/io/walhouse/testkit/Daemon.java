package io.walhouse.testkit;

/** The process or container of a server. It can be killed and launched again on the same data. */
sealed interface Daemon extends AutoCloseable
    permits LocalDaemon, ContainerDaemon, ReplicaSetDaemon {
  void launch();

  void kill();

  void signal(String name);

  boolean isAlive();

  long pid();

  String output();

  @Override
  void close();
}
