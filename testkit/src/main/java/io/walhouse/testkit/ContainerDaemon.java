package io.walhouse.testkit;

import com.github.dockerjava.api.command.InspectContainerResponse.ContainerState;
import java.util.Objects;
import org.testcontainers.containers.GenericContainer;

/** A server in one of the {@link Containers}. */
final class ContainerDaemon implements Daemon {
  private final GenericContainer<?> container;
  private final Runnable afterRelaunch;

  ContainerDaemon(GenericContainer<?> container) {
    this(container, () -> {});
  }

  ContainerDaemon(GenericContainer<?> container, Runnable afterRelaunch) {
    this.container = container;
    this.afterRelaunch = afterRelaunch;
  }

  /** Testcontainers would replace a stopped container, so Docker starts it again with its data. */
  @Override
  public void launch() {
    if (container.getContainerId() == null) {
      container.start();
    } else {
      container.getDockerClient().startContainerCmd(container.getContainerId()).exec();
      afterRelaunch.run();
    }
  }

  @Override
  public void kill() {
    if (isAlive()) {
      signal("KILL");
      Waits.await("the container's end").until(() -> !isAlive());
    }
  }

  @Override
  public void signal(String name) {
    container
        .getDockerClient()
        .killContainerCmd(container.getContainerId())
        .withSignal(name)
        .exec();
  }

  @Override
  public boolean isAlive() {
    return container.isRunning();
  }

  @Override
  public long pid() {
    ContainerState state = container.getCurrentContainerInfo().getState();
    return Objects.requireNonNull(state.getPidLong());
  }

  @Override
  public String output() {
    return container.getLogs();
  }

  @Override
  public void close() {
    container.stop();
  }
}
