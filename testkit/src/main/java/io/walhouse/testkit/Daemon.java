package io.walhouse.testkit;

/** A server's program, which can be killed and launched again on the same data. */
sealed interface Daemon extends AutoCloseable permits LocalDaemon, ContainerDaemon {
  void launch();

  void kill();

  void signal(String name);

  boolean isAlive();

  long pid();

  String output();

  @Override
  void close();
}
