package io.walhouse.source.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AttributeTest {
  @Test
  void operandsAreWholeNamesOutsideStringsCastsAndCalls() {
    List<Attribute> columns =
        Stream.of("id", "valid", "text", "length", "it's", "Say \"hi\"", "body", "n")
            .map(name -> column(name, null))
            .toList();
    String expression = "(length((valid || 'body'' n'::text) || \"it's\") + f(\"Say \"\"hi\"\"\"))";
    assertThat(column("sum", expression).operands(columns))
        .extracting(Attribute::name)
        .containsExactly("valid", "it's", "Say \"hi\"");
  }

  private static Attribute column(String name, String expression) {
    return new Attribute(1, name, 0, -1, "", null, false, false, null, expression, true, 0);
  }
}
