package io.walhouse.transforms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.transforms.RemapExpression.Constant;
import io.walhouse.transforms.RemapExpression.Template;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class RemapExpressionTest {
  private static final MapperLocation PLACE = new MapperLocation("here");
  private static final Pattern GRAMMAR = Pattern.compile("(?:[^{}]|\\{\\{|}}|\\{[^{}]+})*");

  /** Whole templates, cut anywhere, and with stray braces. */
  @Provide
  Arbitrary<String> texts() {
    return Arbitraries.of("{id}", "{a b}", "{é}", "{{", "}}", "x", "😀", " ", "\n", "{", "}")
        .list()
        .ofMaxSize(6)
        .map(parts -> String.join("", parts))
        .flatMap(
            text ->
                Arbitraries.integers()
                    .between(0, text.codePointCount(0, text.length()))
                    .map(cut -> text.substring(0, text.offsetByCodePoints(text.length(), -cut))));
  }

  @Property(seed = "1", tries = 2000)
  void aTextIsReadInFullOrRefused(@ForAll("texts") String text) {
    if (GRAMMAR.matcher(text).matches()) {
      assertThat(write(RemapExpression.parse(text, PLACE))).isEqualTo(text);
    } else {
      assertThatThrownBy(() -> RemapExpression.parse(text, PLACE))
          .isInstanceOf(ActionableException.class);
    }
  }

  private static String write(RemapExpression expression) {
    if (expression instanceof Constant constant) {
      return escape(constant.value().toString());
    }
    if (!(expression instanceof Template template)) {
      return "{" + expression.columns().get(0) + "}";
    }
    StringBuilder text = new StringBuilder(escape(template.literals().get(0)));
    for (int i = 0; i < template.columns().size(); i++) {
      text.append("{" + template.columns().get(i) + "}" + escape(template.literals().get(i + 1)));
    }
    return text.toString();
  }

  private static String escape(String literal) {
    return literal.replace("{", "{{").replace("}", "}}");
  }
}
