package io.walhouse.transforms;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.config.UserJson;
import java.nio.file.Path;
import java.util.List;

final class MapperFixtures {
  static final CommitPosition COMMIT = new CommitPosition(1, 500, 7, 1_000_000);
  static final TableName USERS_TABLE = new TableName("public", "users");
  static final List<Column> COLUMNS =
      List.of(
          new Column("id", DataType.of(ValueKind.INT64), false, 1, null),
          new Column("name", DataType.of(ValueKind.TEXT), true, 2, null),
          new Column("born", DataType.of(ValueKind.DATE), true, 4, null));
  static final Shape USERS = shape(USERS_TABLE, null, RowIdentity.KEY, "id");
  static final Change INSERT = insert(USERS, 1L, ByteSlice.of("Åsa"), 365);
  static final Change DELETE =
      new Change(USERS, Op.DELETE, COMMIT, 2, new Object[] {1L, null, null}, null);

  private MapperFixtures() {}

  static Shape shape(TableName table, TableName alias, RowIdentity identity, String... key) {
    TableOrigin origin = new TableOrigin("pg", "shop", table, table.hashCode(), alias, null);
    return new Shape(origin, COLUMNS, List.of(key), identity, Route.DEFAULT);
  }

  static Change insert(Shape shape, Object... row) {
    return new Change(shape, Op.INSERT, COMMIT, 1, null, row);
  }

  /** The entries are written with single quotes. */
  static String json(String entries) {
    return "{\"data\": [" + entries.replace('\'', '"') + "]}";
  }

  static Mapper mapper(String entries) {
    return new Mapper(UserJson.parse("m.json", json(entries)), "m.json", Path.of("plugins"));
  }

  static Mapper users(String keys) {
    return mapper("{'source_table': 'users', " + keys + "}");
  }

  static List<String> names(Shape shape) {
    return shape.columns().stream().map(Column::name).toList();
  }
}
