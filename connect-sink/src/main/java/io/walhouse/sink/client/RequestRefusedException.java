package io.walhouse.sink.client;

import io.walhouse.contract.ActionableException;
import org.jspecify.annotations.Nullable;

/** ClickHouse turned a request down, and would do so again. */
public final class RequestRefusedException extends ActionableException {
  private static final long serialVersionUID = 1;

  /** The kinds of refusal that need different fixes. */
  public enum Reason {
    LOGIN("Correct the user and password of the ClickHouse address."),
    CERTIFICATE(
        "Give the certificate of the server's authority in clickhouse.ssl.ca.file, and use a host name that the server's certificate lists."),
    CLUSTER("Name a cluster from system.clusters in clickhouse.cluster."),
    VERSION("Upgrade ClickHouse."),
    SETTING(
        "Remove the constraint on that setting from the settings profile of the ClickHouse user, and restart."),
    PLAIN_DATABASE(
        "Set clickhouse.cluster, or use a database with the Replicated engine. Or connect to one server's own address."),
    SHARDED_DATABASE(
        "Set clickhouse.cluster and use an Atomic database, or connect to one server's own address."),
    PLAIN_STATE(
        "Connect to the own address of the server that has its rows. Or use a new database, and run `walhouse resync`."),
    PRIVILEGE("Grant the privilege that ClickHouse names."),
    MISSING_TABLE("Create it, or restart to have Walhouse create it."),
    NAME_TAKEN("Rename or drop what has that name."),
    BAD_RECORD("Change the table, or the materialized view on it, so that it takes the row."),
    NOT_CLICKHOUSE("Use the address of ClickHouse's HTTP interface, usually port 8123 or 8443."),
    UNKNOWN("Remove the cause that ClickHouse names. Nothing is lost.");

    private final String fix;

    Reason(String fix) {
      this.fix = fix;
    }
  }

  private final Reason reason;

  RequestRefusedException(Reason reason, String what, @Nullable String row) {
    super(what, reason.fix, row, null);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }
}
