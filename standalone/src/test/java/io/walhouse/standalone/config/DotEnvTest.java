package io.walhouse.standalone.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DotEnvTest {

  @ParameterizedTest
  @ValueSource(
      strings = {
        "A=p$w#d",
        "\uFEFFA=p$w#d\r\n",
        "# note\n\nexport A=p$w#d # note",
        "  a = 'p$w#d'",
        "A=\"p\\$w#d\" # \"note\"",
        "A=first\nA=p$w#d  "
      })
  void readsTheSameValueHoweverItIsSaved(String text) {
    assertThat(DotEnv.parse(".env", text)).isEqualTo(Map.of("A", "p$w#d"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"A: secret", "A=\"secret", "A='secret' more", "A=\u201csecret\u201d"})
  void namesTheLineAndNotItsSecret(String line) {
    assertThatThrownBy(() -> DotEnv.parse(".env", "B=1\n" + line))
        .isInstanceOf(ActionableException.class)
        .hasMessageContaining("Line 2 of .env")
        .hasMessageNotContaining("secret");
  }

  @Property(seed = "1", tries = 300)
  void keepsAnyQuotedValue(@ForAll("lines") String value) {
    String quoted = '"' + value.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    assertThat(DotEnv.parse(".env", "A=" + quoted)).isEqualTo(Map.of("A", value));
  }

  @Provide
  Arbitrary<String> lines() {
    return Arbitraries.strings().withChars("ab \t#$='\"\\é").ofMaxLength(12);
  }
}
