package io.walhouse.testkit;

import static java.util.stream.Collectors.joining;

import io.walhouse.testkit.replicas.ReplicaSet;

/** A {@link ReplicaSet} as one server. What is done to it is done to both engines. */
record ReplicaSetDaemon(ReplicaSet replicas) implements Daemon {
  @Override
  public void launch() {
    replicas.launch();
  }

  @Override
  public void kill() {
    replicas.kill();
  }

  @Override
  public void signal(String name) {
    replicas.engines().forEach(engine -> engine.signal(name));
  }

  @Override
  public boolean isAlive() {
    return replicas.isAlive();
  }

  @Override
  public long pid() {
    return replicas.engine(0).pid();
  }

  @Override
  public String output() {
    return replicas.engines().stream().map(Server::output).collect(joining("\n"));
  }

  @Override
  public void close() {
    replicas.close();
  }
}
