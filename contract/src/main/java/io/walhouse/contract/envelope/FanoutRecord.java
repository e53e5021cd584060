package io.walhouse.contract.envelope;

import io.walhouse.contract.Change;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Several changes in one record, since a Connect transform cannot return several records. */
public final class FanoutRecord {
  static final String NAME = "io.walhouse.Fanout";
  static final String PART = "change";

  private final List<Envelope> envelopes;
  private final Schema schema;
  private final Schema loggedSchema;

  /** Avro has one definition for each name, so the schemas of each shape get their own names. */
  public FanoutRecord(List<Envelope> parts) {
    Map<Envelope, Envelope> named = new HashMap<>();
    envelopes =
        parts.stream()
            .map(
                part ->
                    named.computeIfAbsent(part, any -> part.qualified(PART + parts.indexOf(part))))
            .toList();
    schema = schema(false);
    loggedSchema = schema(true);
  }

  private Schema schema(boolean withLogged) {
    SchemaBuilder struct = SchemaBuilder.struct().name(NAME).version(1);
    for (int i = 0; i < envelopes.size(); i++) {
      struct.field(PART + i, envelopes.get(i).valueSchema(withLogged));
    }
    return struct.build();
  }

  public Schema valueSchema() {
    return schema;
  }

  /** Takes one change for each envelope, in the same order. */
  public Struct value(List<Change> changes) {
    boolean withLogged = false;
    for (Change change : changes) {
      withLogged |= change.logged() != null;
    }
    return new Value(changes, withLogged);
  }

  static @Nullable List<Change> unwrap(@Nullable Object value) {
    return value instanceof Value fanout ? fanout.changes : null;
  }

  private final class Value extends LazyStruct {
    private final List<Change> changes;

    private final boolean withLogged;

    Value(List<Change> changes, boolean withLogged) {
      super(withLogged ? loggedSchema : schema);
      this.withLogged = withLogged;
      this.changes = changes;
    }

    @Override
    public Object get(Field field) {
      return envelopes.get(field.index()).value(changes.get(field.index()), withLogged);
    }
  }
}
