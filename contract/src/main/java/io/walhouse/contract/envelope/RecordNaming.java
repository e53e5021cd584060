package io.walhouse.contract.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Column;
import io.walhouse.contract.Shape;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * How the schemas and fields of records are named. The shape keeps the columns' own names either
 * way, so a destination never sees the difference.
 */
public enum RecordNaming {
  /** As the topic and the columns are. */
  EXACT,
  /** With an underscore for each character that Avro does not allow, as Debezium does it. */
  AVRO;

  /** The parameter of an envelope's schema that says so, unless the names are exact. */
  static final String PARAMETER = "walhouse.names";

  /** That of an envelope or a fanout. */
  public static RecordNaming of(@Nullable Schema schema) {
    if (schema != null && FanoutRecord.NAME.equals(schema.name())) {
      return of(schema.fields().get(0).schema());
    }
    Map<String, String> parameters = schema == null ? null : schema.parameters();
    return parameters != null && AVRO.name().equals(parameters.get(PARAMETER)) ? AVRO : EXACT;
  }

  String ofSchema(String name) {
    return this == EXACT
        ? name
        : Stream.of(name.split("\\.", -1)).map(RecordNaming::forAvro).collect(joining("."));
  }

  /**
   * The field of each column. A valid name stays as it is. Another one gets a hash if it would
   * collide, as any two names in another script with the same length do.
   */
  List<String> ofColumns(Shape shape) {
    List<String> names = shape.columns().stream().map(Column::name).toList();
    if (this == EXACT) {
      return names;
    }
    Map<String, Long> uses =
        names.stream().collect(Collectors.groupingBy(RecordNaming::forAvro, Collectors.counting()));
    return names.stream()
        .map(
            name -> {
              String field = forAvro(name);
              return field.equals(name) || uses.getOrDefault(field, 0L) == 1
                  ? field
                  : field
                      + "_"
                      + UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString().substring(0, 8);
            })
        .toList();
  }

  private static String forAvro(String name) {
    String allowed = name.replaceAll("\\W", "_");
    return allowed.matches("(\\d.*)?") ? "_" + allowed : allowed;
  }
}
