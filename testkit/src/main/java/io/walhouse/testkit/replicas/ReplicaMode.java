package io.walhouse.testkit.replicas;

/** Which kind of service a {@link ReplicaSet} stands for. */
public enum ReplicaMode {
  /** ClickHouse Cloud: every table is a SharedMergeTree, and every database replicates its DDL. */
  CLOUD,
  /** ReplicatedMergeTree tables, in a Replicated database or on the cluster {@code default}. */
  REPLICATED
}
