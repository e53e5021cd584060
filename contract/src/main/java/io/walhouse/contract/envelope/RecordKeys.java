package io.walhouse.contract.envelope;

import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.runtime.BoundedCache;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/**
 * Keys for the records that are not about a row with a key, since a compacted topic refuses a
 * record without one. They also have the table's key fields, all null, so that a schema registry
 * accepts them beside the keys of rows. Not thread-safe.
 */
public final class RecordKeys {
  static final String FIELD = "__walhouse";

  private final BoundedCache<Shape, Schema> schemas = BoundedCache.byIdentity();

  private final RecordNaming naming;

  public RecordKeys(RecordNaming naming) {
    this.naming = naming;
  }

  /** Whether the last change of each key, which compaction keeps, makes a destination right. */
  public static boolean toleratesCompaction(Shape shape) {
    Route route = shape.route();
    boolean rowsMove =
        shape.identity() == RowIdentity.KEY_AND_OLD_ROW
            && (route.partitionBy() != null || !shape.key().containsAll(route.orderBy()));
    return shape.identity() != RowIdentity.WHOLE_ROW
        && !route.append()
        && !route.keepDeleted()
        && !rowsMove;
  }

  /** A key that no other record has, so that compaction keeps the record. */
  public Struct unique(String topic, Shape shape, RecordLink link) {
    return key(topic, shape, link.chain() + " " + link.position());
  }

  /** One key for all announcements of a table's shape, of which only the last matters. */
  public Struct ofAnnouncement(String topic, Shape shape, RecordLink link) {
    return key(topic, shape, link.chain() + (link.moved() ? " after " + link.previous() : ""));
  }

  private Struct key(String topic, Shape shape, String text) {
    return new Struct(schemas.get(shape, any -> schema(topic, shape))).put(FIELD, text);
  }

  private Schema schema(String topic, Shape shape) {
    SchemaBuilder struct = SchemaBuilder.struct().name(naming.ofSchema(topic + ".Key"));
    List<String> fields = naming.ofColumns(shape);
    for (int index : shape.keyIndexes()) {
      struct.field(fields.get(index), LogicalTypes.schema(shape.columns().get(index).type()));
    }
    return struct.field(FIELD, Schema.OPTIONAL_STRING_SCHEMA).build();
  }
}
