package io.walhouse.source.capture;

/** A server's WAL that is only a position. */
public final class FakeWal implements WalMarkers {
  private long end = 1000;
  int flushes;

  @Override
  public long currentLsn() {
    return end;
  }

  @Override
  public long write() {
    end += 8;
    return end;
  }

  @Override
  public long writeLocally() {
    return write();
  }

  @Override
  public void flush() {
    flushes++;
  }
}
