package io.walhouse.transforms;

import static io.walhouse.transforms.MapperFixtures.USERS;
import static io.walhouse.transforms.MapperFixtures.USERS_TABLE;
import static io.walhouse.transforms.MapperFixtures.json;
import static io.walhouse.transforms.MapperFixtures.mapper;
import static io.walhouse.transforms.MapperFixtures.shape;
import static io.walhouse.transforms.MapperFixtures.users;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RoutingTest {
  private static final TableName AUDIT_USERS = new TableName("audit", "users");

  private static List<Route> routes(Mapper mapper, TableName table, TableName alias) {
    return mapper.map(shape(table, alias, RowIdentity.KEY, "id")).stream()
        .map(Shape::route)
        .toList();
  }

  @Test
  void theRouteCarriesTheEntrysOptions() {
    Mapper mapper =
        users(
            """
            'dest_table': 'old.people', 'mode': 'append', 'deletes': 'ignore',
            'order_by': 'born', 'partition_by': 'toYear(born)'""");

    assertThat(routes(mapper, USERS_TABLE, null))
        .usingRecursiveFieldByFieldElementComparatorIgnoringFields("mapping")
        .containsExactly(
            new Route("old", "people", null, false, true, true, List.of("born"), "toYear(born)"));
    assertThat(mapper.destinations(USERS_TABLE)).containsExactly("old.people");
  }

  @Test
  void withoutADestinationABareNameIsKeptInAnySchema() {
    assertThat(routes(users(""), USERS_TABLE, null).get(0).table()).isNull();
    assertThat(routes(users(""), AUDIT_USERS, null).get(0).table()).isEqualTo("users");

    Mapper qualified = mapper("{'source_table': 'audit.users'}");
    assertThat(routes(qualified, AUDIT_USERS, null).get(0).table()).isNull();
    assertThat(qualified.destinations(AUDIT_USERS)).containsExactly("audit_users");
    assertThat(qualified.map(USERS)).isEmpty();
  }

  @Test
  void entriesThatShareADestinationAreToldApart() {
    Mapper mapper =
        mapper(
            """
            {'source_table': 'users', 'dest_table': 'all'}, {'source_table': 'users'},
            {'source_table': 'public.users', 'dest_table': 'all'}""");

    assertThat(routes(mapper, USERS_TABLE, null))
        .extracting(Route::table, Route::source)
        .containsExactly(
            tuple("all", "public.users"), tuple(null, null), tuple("all", "public.users#2"));
  }

  @Test
  void aDestinationWithAndWithoutItsDatabaseIsSharedWhereThatIsTheSinks() {
    Mapper mapper =
        mapper(
"""
{'source_table': 'public.users', 'dest_table': 'all'}, {'source_table': 'public.users', 'dest_table': 'dw.all'},
{'source_table': 'audit.users', 'dest_table': 'other.all'}""");
    List<Route> routes =
        Stream.concat(
                routes(mapper, USERS_TABLE, null).stream(),
                routes(mapper, AUDIT_USERS, null).stream())
            .toList();

    assertThat(routes)
        .extracting(route -> route.sourceIn("dw"))
        .containsExactly("public.users", "public.users#dw", null);
    assertThat(routes)
        .extracting(route -> route.sourceIn("other"))
        .containsExactly("public.users", null, "audit.users");
    assertThat(routes).extracting(route -> route.sourceIn("default")).containsOnlyNulls();
  }

  @Test
  void historyThatCannotTakeAValueFromThePreviousVersionNeedsFullIdentity() {
    Shape full = shape(USERS_TABLE, null, RowIdentity.KEY_AND_OLD_ROW, "id");
    for (String remap : List.of("{'n': '{name}'}", "{'id': '{id}', 'n': '{name} {born}'}")) {
      Mapper mapper = users("'mode': 'append', 'remap': " + remap);
      assertThatThrownBy(() -> mapper.check(USERS))
          .hasMessageContaining("ALTER TABLE \"public\".\"users\" REPLICA IDENTITY FULL");
      mapper.check(full);
    }
    users("'mode': 'append', 'remap': {'id': '{id}', 'n': 'Dear {name}'}").check(USERS);
  }

  @Test
  void aRenamedTableKeepsItsEntries() {
    Mapper mapper =
        mapper(
            """
            {'source_table': 'users'}, {'source_table': 'users', 'dest_table': 'all'},
            {'source_table': 'all'}""");

    assertThat(routes(mapper, new TableName("public", "people"), USERS_TABLE))
        .extracting(Route::table, Route::source)
        .containsExactly(tuple(null, null), tuple("all", "public.users"));
  }

  @Test
  void quotesKeepDotsInNames() {
    Mapper mapper = mapper("{'source_table': '\\'a.b\\'.Größe', 'dest_table': '\\'x.\\'\\'y\\''}");

    assertThat(routes(mapper, new TableName("a.b", "Größe"), null))
        .extracting(Route::database, Route::table)
        .containsExactly(tuple(null, "x.\"y"));
  }

  @Test
  void everyEntryMustNameOneTable() {
    users("").check(List.of(USERS_TABLE));
    assertThatThrownBy(() -> users("").check(List.of(new TableName("public", "Users"))))
        .hasMessageContaining("no table users. Did you mean \"Users\"?");
    assertThatThrownBy(() -> users("").check(List.of(USERS_TABLE, AUDIT_USERS)))
        .hasMessageContaining("several schemas: public.users, audit.users");
  }

  @Test
  void aSecondSchemaIsNoticedInTheRecords() {
    Mapper mapper = users("");
    mapper.check(USERS);

    assertThatThrownBy(() -> routes(mapper, AUDIT_USERS, null))
        .hasMessageContaining("several schemas");
  }

  @Test
  void mappingTwiceIsRefused() {
    Mapper mapper = users("'dest_table': 'people'");

    assertThatThrownBy(() -> mapper.check(mapper.map(USERS).get(0)))
        .hasMessageContaining("through a mapper already");
  }

  @Test
  void theDigestIgnoresFormAndOtherTables() {
    String other =
        """
        {'source_table': 'orders'},
        {'REMAP': {'b': 1, 'a': '{id}'}, 'dest_table': 'users', 'source_table': 'public.users'}""";

    assertThat(users("'remap': {'a': '{id}', 'b': 1}").digest(USERS_TABLE))
        .isEqualTo(mapper(other).digest(USERS_TABLE));
  }

  @Test
  void theDigestFollowsAllThatIsWritten() {
    assertThat(
            Stream.of(
                    "",
                    "'dest_table': 'people'",
                    "'dest_table': 'db.people'",
                    "'exclude': 'name'",
                    "'remap': {'a': 1}",
                    "'remap': {'a': '1'}",
                    "'remap': {'a': '{id}'}",
                    "'remap': {'a': '{id}!'}",
                    "'types': {'id': 'String'}",
                    "'mode': 'append'",
                    "'deletes': 'ignore'",
                    "}, {'source_table': 'orders', 'dest_table': 'users'")
                .map(keys -> users(keys).digest(USERS_TABLE)))
        .doesNotHaveDuplicates();
  }

  @Test
  void theMapperIsFoundAmongAConnectorsTransforms() {
    Map<String, String> settings = new HashMap<>();
    assertThat(Mapper.ofConnector(settings)).isNull();

    settings.put("transforms", "mask, map");
    settings.put("transforms.mask.type", "MaskField");
    settings.put("transforms.map.type", ApplyMapper.class.getName());
    assertThatThrownBy(() -> Mapper.ofConnector(settings)).hasMessageContaining("has no mapper");

    settings.put("transforms.map.mapper.json", json("{'source_table': 'users'}"));
    assertThat(Mapper.ofConnector(settings).maps(USERS_TABLE)).isTrue();

    settings.put("transforms.map.predicate", "some");
    assertThat(Mapper.ofConnector(settings)).isNull();
  }

  @Test
  void theCatchAllTakesWhatNoEntryNamesAndChangesNothing() {
    Mapper mapper = mapper("{'source_table': '*'}, {'source_table': 'users', 'exclude': 'name'}");
    TableName orders = new TableName("sales", "orders");
    Shape other = shape(orders, null, RowIdentity.KEY, "id");
    mapper.check(List.of(USERS_TABLE));
    assertThat(mapper.map(other)).containsExactly(other);
    assertThat(mapper.digest(orders)).isEmpty();
    assertThat(mapper.destinations(orders)).containsExactly("sales_orders");
    assertThat(mapper.map(USERS))
        .singleElement()
        .extracting(MapperFixtures::names)
        .isEqualTo(List.of("id", "born"));
    assertThat(
            mapper.map(
                shape(new TableName("public", "people"), USERS_TABLE, RowIdentity.KEY, "id")))
        .as("a renamed table keeps its entry")
        .singleElement()
        .extracting(MapperFixtures::names)
        .isEqualTo(List.of("id", "born"));
    assertThatThrownBy(() -> mapper("{'source_table': '*', 'dest_table': 'all'}"))
        .hasMessageContaining("cannot have dest_table");
  }

  @Test
  void anEntryFollowsRenamedColumnsAndHoldsForDroppedOnes() {
    Shape altered =
        new Shape(
            USERS.origin(),
            USERS.columns(),
            USERS.key(),
            USERS.identity(),
            Route.DEFAULT,
            null,
            Map.of("nick", 2, "ssn", 3),
            null);
    Shape excluding =
        users("'exclude': ['nick', 'ssn'], 'types': {'ssn': 'String'}").map(altered).get(0);
    assertThat(MapperFixtures.names(excluding)).containsExactly("id", "born");
    assertThat(excluding.route().problem()).isNull();
    assertThat(excluding.formerNames()).isNull();

    Change mapped =
        users("'remap': {'id': '{id}', 'who': 'is {nick}', 'ssn': '{ssn}'}")
            .map(MapperFixtures.insert(altered, 1L, ByteSlice.of("Bo"), 1))
            .get(0);
    assertThat(mapped.after()).containsExactly(1L, ByteSlice.of("is Bo"));
    assertThat(mapped.shape().route().problem().what())
        .contains("column \"ssn\" of public.users", "dropped");
    assertThatThrownBy(() -> users("'exclude': 'sssn'").map(altered))
        .hasMessageContaining("no column");
  }
}
