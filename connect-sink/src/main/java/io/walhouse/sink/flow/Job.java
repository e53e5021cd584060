package io.walhouse.sink.flow;

/** Work for one destination. It is run until it succeeds, so running it twice must be harmless. */
interface Job {
  void run();

  /** What it counts for in the buffer. */
  long bytes();

  /** Releases its offsets. */
  void confirm();

  /** Work that is not an insert. It is charged a nominal size, so that it too cannot pile up. */
  record Control(Runnable action, Runnable confirmation) implements Job {
    @Override
    public void run() {
      action.run();
    }

    @Override
    public long bytes() {
      return 1024;
    }

    @Override
    public void confirm() {
      confirmation.run();
    }
  }
}
