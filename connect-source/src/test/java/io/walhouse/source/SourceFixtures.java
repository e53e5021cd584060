package io.walhouse.source;

import io.walhouse.contract.DataType;
import io.walhouse.contract.TableName;
import io.walhouse.contract.ValueKind;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.PostgresType;
import io.walhouse.source.catalog.PublishedTable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.postgresql.core.Oid;

/** Tables, columns and rules as the catalog and the settings would give them, without a server. */
public final class SourceFixtures {
  public static final CaptureRules RULES = rules(Map.of());

  private SourceFixtures() {}

  public static CaptureRules rules(Map<String, String> extra) {
    Map<String, String> settings =
        new HashMap<>(
            Map.of(
                "database.hostname",
                "127.0.0.1",
                "database.user",
                "u",
                "database.dbname",
                "d",
                "topic.prefix",
                "pg"));
    settings.putAll(extra);
    return new ConfiguredCaptureRules(new SourceConfig(settings), null);
  }

  /** A bigint column without a default. */
  public static Attribute column(int id, String name) {
    return column(id, name, Oid.INT8, ValueKind.INT64, null);
  }

  /** {@code fill} is the value in rows that are older than the column. */
  public static Attribute column(int id, String name, int type, ValueKind kind, String fill) {
    PostgresType resolved = new PostgresType(DataType.of(kind), false, ',', "", List.of());
    return new Attribute(
        id, name, type, -1, "", resolved, id == 1, fill != null, fill, null, true, 1);
  }

  /** A plain table whose first column is its key. */
  public static PublishedTable table(long oid, String name, Attribute... columns) {
    return table(oid, name, List.of(columns), columns[columns.length - 1].id(), part(oid, 1));
  }

  public static PublishedTable table(
      long oid,
      String name,
      List<Attribute> columns,
      int lastAttribute,
      PublishedTable.Part... parts) {
    Set<Long> members = new HashSet<>(Set.of(oid));
    Stream.of(parts).forEach(part -> members.add(part.oid()));
    return new PublishedTable(
        oid,
        new TableName("public", name),
        members.size() > 1,
        List.copyOf(columns),
        lastAttribute,
        List.of(columns.get(0).name()),
        false,
        members,
        List.of(),
        List.of(parts),
        true,
        false);
  }

  /** Another {@code file} means that the rows were rewritten. */
  public static PublishedTable.Part part(long oid, long file) {
    return new PublishedTable.Part(oid, file, 0, "member", "terms", true, null);
  }

  public static CapturedTable captured(PublishedTable table) {
    return new CapturedTable(table, null, Map.of(), RULES);
  }
}
