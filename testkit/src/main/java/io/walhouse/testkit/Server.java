package io.walhouse.testkit;

import org.awaitility.core.ConditionTimeoutException;

/** A real server on a loopback port, with a directory that lasts until it is closed. */
public abstract class Server implements AutoCloseable {
  private final ScratchDirectory directory;
  private final int port;
  private final Daemon daemon;

  Server(ScratchDirectory directory, int port, Daemon daemon) {
    this.directory = directory;
    this.port = port;
    this.daemon = daemon;
  }

  /** Throws unless the server is ready for use. */
  abstract void probe() throws Exception;

  /** Launches a new server, and leaves nothing behind if that fails. */
  static <S extends Server> S started(S server) {
    try {
      server.restart();
      return server;
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
  }

  public String host() {
    return Ports.HOST;
  }

  public int port() {
    return port;
  }

  public long pid() {
    return daemon.pid();
  }

  public boolean isAlive() {
    return daemon.isAlive();
  }

  /** What the server has logged. */
  public String output() {
    return daemon.output();
  }

  /** Ends all of the server's processes as {@code kill -9} does. */
  public void kill() {
    daemon.kill();
  }

  /**
   * Kills the server if it runs, starts it on the same port and data, and waits until it is ready.
   */
  public void restart() {
    if (isAlive()) {
      kill();
    }
    daemon.launch();
    awaitReady();
  }

  /** Kills the server, keeps a copy of its files as a disk snapshot would, and starts it again. */
  public void takeSnapshot() {
    restartAfter("rm -rf snapshot; cp -a data snapshot");
  }

  /** Kills the server, and starts it on the files of the last snapshot. */
  public void restoreSnapshot() {
    restartAfter("rm -rf data; cp -a snapshot data");
  }

  void restartAfter(String script) {
    kill();
    Shell.run(directory.path(), script);
    restart();
  }

  void signal(String name) {
    daemon.signal(name);
  }

  /** Freezes the server's main process, which leaves its connections open and unanswered. */
  public void pause() {
    daemon.signal("STOP");
  }

  public void resume() {
    daemon.signal("CONT");
    awaitReady();
  }

  private void awaitReady() {
    String name = getClass().getSimpleName();
    try {
      Waits.await(name).ignoreExceptions().until(this::isReadyOrDead);
    } catch (ConditionTimeoutException e) {
      throw new IllegalStateException(name + " does not answer. Its output:\n" + output(), e);
    }
    if (!isAlive()) {
      throw new IllegalStateException(name + " exited. Its output:\n" + output());
    }
  }

  private boolean isReadyOrDead() throws Exception {
    if (isAlive()) {
      probe();
    }
    return true;
  }

  @Override
  public void close() {
    try (directory) {
      daemon.close();
    }
  }
}
