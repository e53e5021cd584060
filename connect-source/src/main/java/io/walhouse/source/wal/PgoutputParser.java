package io.walhouse.source.wal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Op;
import io.walhouse.source.value.Tuple;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses the messages of pgoutput's protocol version 1. */
public final class PgoutputParser {
  private static final long MICROS_1970_TO_2000 = 946_684_800_000_000L;

  private static final int LARGE_BYTES = 1 << 20;

  private final @Nullable Transcoder transcoder;
  private Tuple before = new Tuple();
  private Tuple after = new Tuple();

  /** For messages whose texts are in UTF-8, or do not matter. */
  public PgoutputParser() {
    this(null);
  }

  public PgoutputParser(@Nullable Transcoder transcoder) {
    this.transcoder = transcoder;
  }

  /** Receives whole, well-formed messages. Tuples are valid until the next message. */
  public interface Handler {
    void begin(long commitLsn, long micros, int xid);

    void commit(long endLsn);

    void relation(RelationMessage relation) throws InterruptedException;

    /** An insert has no {@code before}, a delete no {@code after}; an update may have both. */
    void row(Op op, long relation, @Nullable Tuple before, @Nullable Tuple after);

    void truncate(long relation);

    /** Comes just before the row that it is about. */
    default void damaged(RowDamage damage) {}
  }

  public void parse(ByteBuffer message, Handler handler) throws InterruptedException {
    try {
      dispatch(message, handler);
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      throw new ActionableException(
          "Postgres sent a replication message that Walhouse cannot read: " + e + ".",
          "Start Walhouse again; if this repeats, report it with the server's version.",
          e);
    }
  }

  private void dispatch(ByteBuffer in, Handler handler) throws InterruptedException {
    byte type = in.get();
    switch (type) {
      case 'B' -> {
        long lsn = in.getLong();
        long micros = in.getLong() + MICROS_1970_TO_2000;
        int xid = in.getInt();
        end(in);
        handler.begin(lsn, micros, xid);
      }
      case 'C' -> {
        require(in.remaining() == 25);
        handler.commit(in.getLong(in.position() + 9));
      }
      case 'I' -> row(Op.INSERT, in, handler);
      case 'U' -> row(Op.UPDATE, in, handler);
      case 'D' -> row(Op.DELETE, in, handler);
      case LargeRowFilter.MARK -> {
        handler.damaged(RowDamage.TOO_LARGE);
        dispatch(in, handler);
      }
      case 'R' -> handler.relation(relation(in));
      case 'T' -> {
        int count = in.getInt();
        in.get();
        require(in.remaining() == 4L * count);
        while (in.hasRemaining()) {
          handler.truncate(oid(in));
        }
      }
      case 'M', 'O', 'Y' -> {} // Messages, origins and type names add nothing to the catalog.
      default -> throw new IllegalArgumentException("unknown type " + type);
    }
  }

  private void row(Op op, ByteBuffer message, Handler handler) {
    long relation = oid(message);
    ByteBuffer in = transcoder == null ? message : transcoder.tuples(message);
    if (transcoder != null && transcoder.hasReplaced()) {
      handler.damaged(RowDamage.UNDECODABLE);
    }
    byte tag = in.get();
    boolean hasBefore = tag == 'K' || tag == 'O';
    require(hasBefore ? op != Op.INSERT : op != Op.DELETE);
    if (hasBefore) {
      before.readWal(in);
    }
    if (op != Op.DELETE) {
      require((hasBefore ? in.get() : tag) == 'N');
      after.readWal(in);
    }
    end(in);
    handler.row(op, relation, hasBefore ? before : null, op == Op.DELETE ? null : after);
    if (in.limit() > LARGE_BYTES) {
      // A tuple keeps its last message alive.
      before = new Tuple();
      after = new Tuple();
    }
  }

  private RelationMessage relation(ByteBuffer in) {
    long oid = oid(in);
    string(in);
    string(in);
    boolean full = in.get() == 'f';
    List<RelationMessage.Field> fields = new ArrayList<>();
    for (int count = in.getChar(); count > 0; count--) {
      boolean identity = (in.get() & 1) != 0;
      fields.add(new RelationMessage.Field(string(in), oid(in), in.getInt(), identity));
    }
    end(in);
    return new RelationMessage(oid, full, fields);
  }

  private static long oid(ByteBuffer in) {
    return Integer.toUnsignedLong(in.getInt());
  }

  private String string(ByteBuffer in) {
    int start = in.position();
    int length = 0;
    while (in.get() != 0) {
      length++;
    }
    return transcoder == null
        ? new String(in.array(), in.arrayOffset() + start, length, UTF_8)
        : transcoder.name(in.array(), in.arrayOffset() + start, length);
  }

  private static void end(ByteBuffer in) {
    require(!in.hasRemaining());
  }

  private static void require(boolean wellFormed) {
    if (!wellFormed) {
      throw new IllegalArgumentException("its parts do not add up");
    }
  }
}
