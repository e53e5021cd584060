package io.walhouse.transforms;

import static io.walhouse.transforms.MapperFixtures.USERS;
import static io.walhouse.transforms.MapperFixtures.mapper;
import static io.walhouse.transforms.MapperFixtures.users;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MapperFileTest {
  @Test
  void theExampleLoads() {
    Mapper example = Mapper.load(Path.of("../mapper.example.json"), Path.of("plugins"));

    assertThat(example.destinations(new TableName("public", "orders")))
        .containsExactly("orders", "order_history");
  }

  @Test
  void keysAndChoicesTakeAnyLetterCase() {
    assertThat(mapper("{'Source_Table': 'users', 'MODE': 'Append', 'remap': null}").map(USERS))
        .isEqualTo(users("'mode': 'append'").map(USERS));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'dest_tabel': 'x'                   | (users): the key "dest_tabel" is not known. Did you mean "dest_table"?
          'mode': 'append', 'Mode': 'append'  | the key "mode" appears twice
          'remap': {'a': 1, 'a': 2}           | m.json, line 1: Duplicate field
          'mode': 'apend'                     | mode: "apend" is not known. Did you mean "append"?
          'deletes': false                    | deletes: a JSON boolean does not belong here
          'remap': ['id']                     | remap: a JSON array does not belong here
          'remap': {'a': null}                | remap: no column has a value
          'remap': {'': 1}                    | a column's name is empty
          'remap': {'a': 'x{id'}              | remap, a: the brace at character 2
          'types': {'id': 8}                  | types, id: a JSON number
          'order_by': [1]                     | order_by: a JSON number
          'dest_table': ' '                   | dest_table: the text is empty
          'dest_table': 'a.b.c'               | is not a table's name
          'remap': {'a': 1}, 'exclude': ['b'] | remap and exclude cannot be used together
          'script': {'module': 'a.B'}         | script: the key "function" is missing
          }, {'dest_table': 'x'               | entry 2: the key "source_table" is missing
          """)
  void mistakesAreNamed(String keys, String message) {
    assertThatThrownBy(() -> users(keys))
        .isInstanceOf(ActionableException.class)
        .hasMessageStartingWith("m.json, ")
        .hasMessageContaining(message);
  }
}
