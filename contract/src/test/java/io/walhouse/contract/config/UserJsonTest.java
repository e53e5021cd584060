package io.walhouse.contract.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UserJsonTest {
  private static final String SAVED = "// note\r\n{\"größe\": [1.10,], # why\r\n/* end */}\r\n";

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsFilesAsEditorsSaveThem(String charset) throws IOException {
    Path file = Files.writeString(folder.resolve("f"), "\uFEFF" + SAVED, Charset.forName(charset));

    assertThat(UserJson.read(file).toString()).isEqualTo("{\"größe\":[1.10]}");
  }

  @Test
  void anotherEncodingIsNotMisread() throws IOException {
    Path file = Files.writeString(folder.resolve("f"), SAVED, ISO_8859_1);

    assertThatThrownBy(() -> UserJson.read(file)).hasMessageContainingAll("line 2", "UTF-8");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"a": 1,~"a": 2} | f, line 2: Duplicate field
          {"a": 1~~"b": 2} | f, line 3: Unexpected character
          {"a": [1~        | f, line 2: Unexpected end-of-input
          {}~{}            | f, line 2: more follows
          ~                | f is empty
          """)
  void namesLineAndCause(String json, String message) {
    assertThatThrownBy(() -> UserJson.parse("f", json.replace('~', '\n')))
        .isInstanceOf(ActionableException.class)
        .hasMessageStartingWith(message)
        .hasMessageNotContaining("Feature");
  }

  @Test
  void statesItsLimits() {
    assertThatThrownBy(() -> UserJson.parse("f", "[".repeat(65))).hasMessageContaining("64 levels");
    assertThatThrownBy(() -> UserJson.parse("f", " ".repeat(17 << 20) + "{}"))
        .hasMessageContaining("4 MB");
  }
}
