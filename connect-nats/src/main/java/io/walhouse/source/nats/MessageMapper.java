package io.walhouse.source.nats;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Json;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.ValueKind;
import io.walhouse.transforms.Mapper;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns messages into the changes of one table: the five standard columns, or what the mapper makes
 * of those and the fields of a JSON payload.
 */
final class MessageMapper {
  private static final Logger LOG = LoggerFactory.getLogger(MessageMapper.class);
  private static final List<Column> COLUMNS =
      List.of(
          Column.of("Id", DataType.of(ValueKind.TEXT), false),
          Column.of("ClientId", DataType.of(ValueKind.TEXT), false),
          Column.of("Subject", DataType.of(ValueKind.TEXT), false),
          Column.of("CreateDateTime", DataType.of(ValueKind.TIMESTAMPTZ), false),
          Column.of("Content", DataType.of(ValueKind.BYTES), false));

  private final ByteSlice client;
  private final @Nullable Mapper mapper;

  /** The five columns: for every message, or for those that lack the JSON that a mapper reads. */
  private final Shape plain;

  private final Shape mapperInput;
  private final List<String> fields;
  private boolean warned;

  MessageMapper(TableName table, String client, @Nullable Mapper anyMapper) {
    this.client = ByteSlice.of(client);
    mapper = anyMapper != null && anyMapper.maps(table) ? anyMapper : null;
    Route route =
        new Route(
            table.schema().isEmpty() ? null : table.schema(),
            table.name() + (mapper == null ? "" : "_rejected"),
            null,
            false,
            false,
            false,
            List.of("Subject", "CreateDateTime"),
            "toYYYYMM(CreateDateTime)");
    plain = shape(table, COLUMNS, route);
    fields =
        mapper == null
            ? List.of()
            : mapper.remapInputs(table).stream().filter(name -> plain.indexOf(name) < 0).toList();
    Stream<Column> untyped =
        fields.stream().map(name -> Column.of(name, DataType.of(ValueKind.UNTYPED), true));
    mapperInput = shape(table, Stream.concat(COLUMNS.stream(), untyped).toList(), Route.DEFAULT);
  }

  /** No row is ever updated, so none lacks its old values, and a table may be sorted by any. */
  private static Shape shape(TableName table, List<Column> columns, Route route) {
    TableOrigin origin = new TableOrigin("nats", "", table, 0, null, null);
    return new Shape(origin, columns, List.of("Id"), RowIdentity.KEY_AND_OLD_ROW, route);
  }

  /** Has the destinations created or checked before the first message. */
  List<Change> announcements() {
    Change shape =
        Change.control(
            mapper == null ? plain : mapperInput, Op.SHAPE, CommitPosition.unordered(0), 0);
    return mapper == null ? List.of(shape) : mapper.map(shape);
  }

  void changes(ReceivedMessage message, Consumer<Change> out) {
    CommitPosition commit = CommitPosition.unordered(message.nanos() / 1000);
    Object[] row = {message.id(), client, message.subject(), commit.micros(), message.payload()};
    Map<?, ?> json = mapper == null ? null : fields.isEmpty() ? Map.of() : object(message);
    if (mapper == null || json == null) {
      out.accept(new Change(plain, Op.INSERT, commit, 0, null, row));
      return;
    }
    @Nullable Object[] wide = Arrays.copyOf(row, row.length + fields.size());
    for (int i = 0; i < fields.size(); i++) {
      wide[row.length + i] = field(json, fields.get(i));
    }
    mapper.map(new Change(mapperInput, Op.INSERT, commit, 0, null, wide)).forEach(out);
  }

  private @Nullable Map<?, ?> object(ReceivedMessage message) {
    try {
      if (Json.readUntyped(message.payload().toBytes()) instanceof Map<?, ?> object) {
        return object;
      }
    } catch (UncheckedIOException e) {
      return reject(message);
    }
    return reject(message);
  }

  private @Nullable Map<?, ?> reject(ReceivedMessage message) {
    if (!warned) {
      warned = true;
      LOG.warn(
          "A payload on {} is not a JSON object. Such messages go to the table {}.",
          message.subject(),
          plain.route().table());
    }
    return null;
  }

  /** A dot leads into a nested object, unless a field has the whole name. */
  private static @Nullable Object field(Map<?, ?> object, String path) {
    int dot = path.indexOf('.');
    if (dot < 0 || object.containsKey(path)) {
      return object.get(path);
    }
    return object.get(path.substring(0, dot)) instanceof Map<?, ?> inner
        ? field(inner, path.substring(dot + 1))
        : null;
  }
}
