package io.walhouse.sink.client;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The settings that go with each request. Those that the rows depend on are always sent. The others
 * give way to the user's settings profile: without them a request is slower, or fails by itself.
 */
final class RequestSettings {
  private static final Set<String> READS = Set.of("SELECT", "EXISTS", "CHECK");
  private static final String QUERY_SIZE = "max_query_size";

  private static final Map<String, String> OPTIONAL_FOR_READS =
      Map.of(QUERY_SIZE, String.valueOf(64 << 20));

  private static final Map<String, String> OPTIONAL_FOR_WRITES =
      Map.of(
          "async_insert", "0",
          "distributed_foreground_insert", "1",
          "max_partitions_per_insert_block", "0",
          "insert_allow_materialized_columns", "1",
          "input_format_native_allow_types_conversion", "1",
          "input_format_skip_unknown_fields", "0",
          "allow_nondeterministic_mutations", "1",
          "allow_suspicious_low_cardinality_types", "1");

  private final Map<String, SettingConstraint> constraints;
  private final Map<String, String> required = new HashMap<>();
  private final Map<String, String> forReads = new HashMap<>();
  private final Map<String, String> forWrites = new HashMap<>();

  RequestSettings(ServerProfile server) {
    constraints = server.constraints();
    forReads.putAll(allowed(OPTIONAL_FOR_READS));
    forWrites.putAll(forReads);
    forWrites.putAll(allowed(OPTIONAL_FOR_WRITES));
    required.put("insert_deduplicate", "1");
    required.put("lightweight_deletes_sync", "2");
    if (!"0".equals(forWrites.get("async_insert"))) {
      required.put("wait_for_async_insert", "1");
      forWrites.putAll(allowed(Map.of("async_insert_deduplicate", "1")));
    }
    switch (server.kind()) {
      case SINGLE -> {}
      case CLUSTERED -> {
        required.put("distributed_foreground_insert", "1");
        required.put("alter_sync", "2");
        required.put("distributed_ddl_output_mode", "throw");
      }
      case CLOUD -> {
        // Cloud stops idle servers, and they catch up before they serve again.
        String activeReplicas = server.isAtLeast(26, 7) ? "3" : "2";
        required.put("alter_sync", activeReplicas);
        required.put("lightweight_deletes_sync", activeReplicas);
        required.put("distributed_ddl_output_mode", "none_only_active");
        required.put("select_sequential_consistency", "1");
        forReads.put("select_sequential_consistency", "1");
      }
    }
    forWrites.putAll(required);
  }

  Map<String, String> forStatement(String verb) {
    return READS.contains(verb) ? forReads : forWrites;
  }

  /** {@code optional} replaces the usual values, where the profile allows. */
  Map<String, String> forRows(Map<String, String> optional) {
    Map<String, String> all = new HashMap<>(forWrites);
    // The server would copy that much of the rows before it parses the statement.
    all.remove(QUERY_SIZE);
    all.putAll(allowed(optional));
    return all;
  }

  /** Those of some optional settings that the profile allows. */
  Map<String, String> allowed(Map<String, String> optional) {
    Map<String, String> allowed = new HashMap<>();
    optional.forEach(
        (name, wanted) -> nearest(name, wanted).ifPresent(value -> allowed.put(name, value)));
    return allowed;
  }

  /** The required settings that the profile forbids, each with its value. */
  List<String> forbidden() {
    return required.entrySet().stream()
        .filter(one -> !nearest(one.getKey(), one.getValue()).equals(Optional.of(one.getValue())))
        .map(one -> one.getKey() + " = " + one.getValue())
        .sorted()
        .toList();
  }

  /** The size of the longest statement that the server reads. */
  long maxStatementBytes() {
    SettingConstraint constraint = constraints.get(QUERY_SIZE);
    String unset = constraint == null ? "0" : constraint.value();
    long bytes = Long.parseLong(forReads.getOrDefault(QUERY_SIZE, unset));
    return bytes == 0 ? Long.MAX_VALUE : bytes;
  }

  private Optional<String> nearest(String name, String wanted) {
    return SettingConstraint.nearest(constraints, name, wanted);
  }
}
