package io.walhouse.transforms;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.ValueKind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** The value of one column of a {@code remap}. */
public sealed interface RemapExpression {

  /** The source columns that it reads. */
  List<String> columns();

  /** The same with other names for the columns. */
  default RemapExpression renamed(UnaryOperator<String> names) {
    if (this instanceof Template template) {
      return new Template(template.literals(), columns().stream().map(names).toList());
    }
    return this instanceof Reference reference
        ? new Reference(names.apply(reference.column()))
        : this;
  }

  record Constant(ValueKind kind, Object value) implements RemapExpression {
    @Override
    public List<String> columns() {
      return List.of();
    }
  }

  /** A source column, with its type. */
  record Reference(String column) implements RemapExpression {
    @Override
    public List<String> columns() {
      return List.of(column);
    }
  }

  /** Text. There is a literal, perhaps empty, before and after every column. */
  record Template(List<String> literals, List<String> columns) implements RemapExpression {}

  static RemapExpression of(JsonNode json, MapperLocation location) {
    if (json.isTextual()) {
      return parse(json.textValue(), location);
    }
    if (json.isBoolean()) {
      return new Constant(ValueKind.BOOLEAN, json.booleanValue());
    }
    if (json.isIntegralNumber() && json.canConvertToLong()) {
      return new Constant(ValueKind.INT64, json.longValue());
    }
    return json.isNumber()
        ? new Constant(ValueKind.NUMERIC, json.decimalValue())
        : new Constant(ValueKind.JSON, ByteSlice.of(json.toString()));
  }

  static RemapExpression parse(String text, MapperLocation location) {
    List<String> literals = new ArrayList<>();
    List<String> columns = new ArrayList<>();
    StringBuilder literal = new StringBuilder();
    int at = 0;
    while (at < text.length()) {
      char next = text.charAt(at);
      if (next != '{' && next != '}') {
        literal.append(next);
        at++;
      } else if (text.startsWith("{{", at) || text.startsWith("}}", at)) {
        literal.append(next);
        at += 2;
      } else {
        int end = text.indexOf('}', at);
        if (end <= at + 1 || text.lastIndexOf('{', end) != at) {
          throw location.problem(
              "the brace at character " + (at + 1) + " of '" + text + "' encloses no column name",
              "Write {column} for a column's value, and {{ or }} for a brace.");
        }
        literals.add(literal.toString());
        literal.setLength(0);
        columns.add(text.substring(at + 1, end));
        at = end + 1;
      }
    }
    literals.add(literal.toString());
    if (columns.isEmpty()) {
      return new Constant(ValueKind.TEXT, ByteSlice.of(literals.get(0)));
    }
    return literals.equals(List.of("", ""))
        ? new Reference(columns.get(0))
        : new Template(literals, columns);
  }
}
