package io.walhouse.bench;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import java.util.ArrayList;
import java.util.List;

/** What a contender is given for one trial: the work, and servers that nothing else uses. */
record Arena(
    Shape shape,
    Load load,
    long size,
    PostgresDatabase source,
    ClickHouseDatabase target,
    List<String> jarFlags) {
  String table() {
    return shape.table();
  }

  /** The source as arguments of a ClickHouse engine or table function. */
  String sourceArguments(String... beforeUser) {
    PostgresServer server = source.server();
    var arguments = new ArrayList<>(List.of(server.host() + ":" + server.port(), source.name()));
    arguments.addAll(List.of(beforeUser));
    arguments.addAll(List.of(server.user(), server.password()));
    return "'" + String.join("', '", arguments) + "'";
  }
}
