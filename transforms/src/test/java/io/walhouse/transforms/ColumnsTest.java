package io.walhouse.transforms;

import static io.walhouse.transforms.MapperFixtures.COMMIT;
import static io.walhouse.transforms.MapperFixtures.DELETE;
import static io.walhouse.transforms.MapperFixtures.INSERT;
import static io.walhouse.transforms.MapperFixtures.USERS;
import static io.walhouse.transforms.MapperFixtures.USERS_TABLE;
import static io.walhouse.transforms.MapperFixtures.insert;
import static io.walhouse.transforms.MapperFixtures.names;
import static io.walhouse.transforms.MapperFixtures.shape;
import static io.walhouse.transforms.MapperFixtures.users;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import java.math.BigDecimal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnsTest {
  @Test
  void oneToOneSharesTheRowAndKeepsColumnIds() {
    Change mapped = users("'types': {'name': 'FixedString(4)'}").map(INSERT).get(0);

    assertThat(mapped.after()).isSameAs(INSERT.after());
    assertThat(mapped.version()).isEqualTo(INSERT.version());
    assertThat(mapped.shape().columns().get(1))
        .isEqualTo(new Column("name", DataType.of(ValueKind.TEXT), true, 2, "FixedString(4)"));
  }

  @Test
  void excludeLeavesColumnsOut() {
    Change mapped = users("'exclude': ['name']").map(INSERT).get(0);

    assertThat(mapped.after()).containsExactly(1L, 365);
    assertThat(mapped.shape().columns()).extracting(Column::id).containsExactly(1, 4);
  }

  @Test
  void remapGivesReferencesTemplatesAndConstants() {
    Mapper mapper =
        users(
            """
            'remap': {'user': '{id}', 'label': '{{{name}}} {born}', 'kind': 'a{{b', 'n': 3,
              'rate': 1.10, 'on': true, 'tags': [1, {'a': null}], 'unset': null}""");
    Change mapped = mapper.map(INSERT).get(0);

    assertThat(names(mapped.shape()))
        .containsExactly("user", "label", "kind", "n", "rate", "on", "tags");
    assertThat(mapped.shape().key()).containsExactly("user");
    assertThat(mapped.shape().columns()).extracting(Column::id).containsOnly(0);
    assertThat(mapped.after())
        .containsExactly(
            1L,
            ByteSlice.of("{Åsa} 1971-01-01"),
            ByteSlice.of("a{b"),
            3L,
            new BigDecimal("1.10"),
            true,
            ByteSlice.of("[1,{\"a\":null}]"));
    assertThat(mapper.map(DELETE).get(0).before()).startsWith(1L, null, ByteSlice.of("a{b"));
  }

  @Test
  void theOperationCanBeAColumn() {
    Mapper mapper = users("'remap': {'id': '{id}', 'op': '{__op}'}");

    assertThat(mapper.map(INSERT).get(0).after()).containsExactly(1L, ByteSlice.of("c"));
    assertThat(mapper.map(DELETE).get(0).before()).containsExactly(1L, ByteSlice.of("d"));
  }

  @Test
  void controlEventsShareTheShapeOfRows() {
    Mapper mapper = users("'remap': {'user': '{id}'}");
    Change sweep = mapper.map(Change.control(USERS, Op.SWEEP, COMMIT, 0)).get(0);

    assertThat(sweep.op()).isEqualTo(Op.SWEEP);
    assertThat(sweep.shape()).isSameAs(mapper.map(INSERT).get(0).shape());
  }

  @Test
  void bothImagesOfAKeylessRowAreMapped() {
    Shape keyless = shape(USERS_TABLE, null, RowIdentity.WHOLE_ROW);
    Change update =
        new Change(
            keyless, Op.UPDATE, COMMIT, 1, new Object[] {1L, null, 0}, new Object[] {2L, null, 0});
    Change mapped = users("'remap': {'n': '#{id}'}").map(update).get(0);

    assertThat(mapped.shape().identity()).isEqualTo(RowIdentity.WHOLE_ROW);
    assertThat(mapped.before()).containsExactly(ByteSlice.of("#1"));
    assertThat(mapped.after()).containsExactly(ByteSlice.of("#2"));
  }

  @ParameterizedTest
  @CsvSource({
    "u-{id}-{name}, KEY",
    "{id}{name}, NONE",
    "{id}0{name}, NONE",
    "{name}-{id}, NONE",
    "u-{id}, NONE",
    "{id}-{born}-{name}, NONE"
  })
  void aTemplateIsAKeyOnlyWhenKeysCannotCollide(String template, RowIdentity identity) {
    Shape composite = shape(USERS_TABLE, null, RowIdentity.KEY, "id", "name");
    Change mapped =
        users("'remap': {'k': '" + template + "'}").map(insert(composite, 1L, null, 0)).get(0);

    assertThat(mapped.shape().identity()).isEqualTo(identity);
    assertThat(mapped.shape().key()).hasSize(identity == RowIdentity.KEY ? 1 : 0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'remap': {'a': 'x{nmae}'}                    | remap, a: public.users has no column "nmae". Did you mean "name"?
          'exclude': 'ID'                              | exclude: public.users has no column "ID". Did you mean "id"?
          'exclude': ['id', 'name', 'born']            | exclude leaves no column
          'exclude': ['name'], 'types': {'name': 'X'}  | types: the destination has no column "name". Use one of: id, born.
          'remap': {'a': '{id}'}, 'order_by': ['zzzz'] | order_by: the destination has no column "zzzz"
          """)
  void unknownColumnsAreRefused(String keys, String message) {
    Mapper mapper = users(keys);

    assertThatThrownBy(() -> mapper.check(USERS))
        .isInstanceOf(ActionableException.class)
        .hasMessageStartingWith("m.json, entry 1 (users)")
        .hasMessageContaining(message);
  }
}
