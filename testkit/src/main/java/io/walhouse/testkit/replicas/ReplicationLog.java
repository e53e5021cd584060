package io.walhouse.testkit.replicas;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Carries writes from one replica to the other, in one order for each table, as Keeper would. */
final class ReplicationLog {
  private final ReplicaMode mode;
  private final List<Replica> replicas;
  private final Map<Table, Lock> locks = new ConcurrentHashMap<>();
  private final ReadWriteLock running = new ReentrantReadWriteLock();

  ReplicationLog(ReplicaMode mode, List<Replica> replicas) {
    this.mode = mode;
    this.replicas = replicas;
  }

  Replica other(Replica replica) {
    return replicas.get(1 - replicas.indexOf(replica));
  }

  /** Runs a write while nothing else writes to some tables. */
  <T> T locking(Collection<Table> tables, Supplier<T> write) {
    List<Lock> held =
        tables.stream()
            .distinct()
            .sorted(Comparator.comparing(Table::toString))
            .map(table -> locks.computeIfAbsent(table, any -> new ReentrantLock()))
            .toList();
    running.readLock().lock();
    try {
      held.forEach(Lock::lock);
      try {
        return write.get();
      } finally {
        held.forEach(Lock::unlock);
      }
    } finally {
      running.readLock().unlock();
    }
  }

  /** Runs something between two writes, so that none is left on one engine without an entry. */
  void betweenWrites(Runnable action) {
    running.writeLock().lock();
    try {
      action.run();
    } finally {
      running.writeLock().unlock();
    }
  }

  /** Has every replica apply what is older than the lag. */
  void advance(Duration lag) {
    long now = System.nanoTime();
    replicas.forEach(replica -> apply(replica, entry -> now - entry.createdNanos >= lag.toNanos()));
  }

  /**
   * Has an active replica apply some of its entries now. Rows cannot be fetched from a replica that
   * is down, except in Cloud, where they are in shared storage. Returns whether none is left.
   */
  boolean apply(Replica replica, Predicate<Replica.Entry> which) {
    for (Replica.Entry entry : replica.pending(which)) {
      boolean available = !entry.rows || mode == ReplicaMode.CLOUD || other(replica).isActive();
      if (!replica.isActive() || !available) {
        return false;
      }
      var unused = locking(List.of(entry.table), () -> applyOnce(replica, entry));
    }
    return true;
  }

  /** A write that failed on its own replica fails here too, after the same partial effect. */
  private static boolean applyOnce(Replica replica, Replica.Entry entry) {
    if (replica.log.contains(entry)) {
      var unused = replica.send(entry.request);
    }
    return replica.log.remove(entry);
  }
}
