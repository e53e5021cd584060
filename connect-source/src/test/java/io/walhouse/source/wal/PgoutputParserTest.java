package io.walhouse.source.wal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.text.ValueDecoder;
import io.walhouse.source.DamagedBytes;
import io.walhouse.source.value.Tuple;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.jspecify.annotations.Nullable;

class PgoutputParserTest {
  private static final String ERROR = "error";

  /** A message as the protocol's manual lays it out, and the calls that it stands for. */
  private static final class Message {
    final ByteBuffer out = ByteBuffer.allocate(4096);
    final List<String> calls = new ArrayList<>();
    final Random random;

    Message(long seed, String types) {
      random = new Random(seed);
      char type = types.charAt(random.nextInt(types.length()));
      out.put((byte) type);
      switch (type) {
        case 'B' ->
            calls.add(
                "begin " + int64() + " " + (int64() + 946_684_800_000_000L) + " " + (int) oid());
        case 'C' -> {
          out.put((byte) 0).putLong(1);
          calls.add("commit " + int64());
          out.putLong(2);
        }
        case 'T' -> {
          int count = 1 + random.nextInt(3);
          out.putInt(count).put((byte) 0);
          for (int i = 0; i < count; i++) {
            calls.add("truncate " + oid());
          }
        }
        case 'R' -> relation();
        case 'I' -> calls.add("INSERT " + oid() + " null " + tuple('N'));
        case 'D' -> calls.add("DELETE " + oid() + " " + tuple('K') + " null");
        default ->
            calls.add(
                "UPDATE "
                    + oid()
                    + " "
                    + (random.nextBoolean() ? tuple('O') : null)
                    + " "
                    + tuple('N'));
      }
    }

    private void relation() {
      long oid = oid();
      boolean full = random.nextBoolean();
      int count = random.nextInt(5);
      out.put(("public\0tâble\0" + (full ? 'f' : 'd')).getBytes(UTF_8)).putShort((short) count);
      List<RelationMessage.Field> fields = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        out.put((byte) (i % 2)).put(("é" + i + "\0").getBytes(UTF_8));
        fields.add(new RelationMessage.Field("é" + i, oid(), (int) oid(), i % 2 == 1));
      }
      calls.add(new RelationMessage(oid, full, fields).toString());
    }

    private List<String> tuple(char tag) {
      int count = random.nextInt(20);
      out.put((byte) tag).putShort((short) count);
      List<String> values = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        char kind = "ttnu".charAt(random.nextInt(4));
        byte[] value = new byte[random.nextInt(9)];
        random.nextBytes(value);
        out.put((byte) kind);
        if (kind == 't') {
          out.putInt(value.length).put(value);
        }
        values.add(kind == 't' ? Arrays.toString(value) : String.valueOf(kind));
      }
      return values;
    }

    private long int64() {
      long value = random.nextLong() >>> 2;
      out.putLong(value);
      return value;
    }

    private long oid() {
      int value = random.nextInt();
      out.putInt(value);
      return Integer.toUnsignedLong(value);
    }

    byte[] bytes() {
      return Arrays.copyOf(out.array(), out.position());
    }
  }

  /** Notes its calls, and writes each row back as a message. */
  private static final class Recorder implements PgoutputParser.Handler {
    final List<String> calls = new ArrayList<>();
    final ByteBuffer echo = ByteBuffer.allocate(4096);

    @Override
    public void begin(long commitLsn, long micros, int xid) {
      calls.add("begin " + commitLsn + " " + micros + " " + xid);
    }

    @Override
    public void commit(long endLsn) {
      calls.add("commit " + endLsn);
    }

    @Override
    public void relation(RelationMessage relation) {
      calls.add(relation.toString());
    }

    @Override
    public void truncate(long relation) {
      calls.add("truncate " + relation);
    }

    @Override
    public void row(Op op, long relation, @Nullable Tuple before, @Nullable Tuple after) {
      echo.put((byte) op.name().charAt(0)).putInt((int) relation);
      calls.add(op + " " + relation + " " + read('K', before) + " " + read('N', after));
    }

    private @Nullable List<String> read(char tag, @Nullable Tuple tuple) {
      if (tuple == null) {
        return null;
      }
      echo.put((byte) tag).putShort((short) tuple.size());
      List<String> values = new ArrayList<>();
      for (int i = 0; i < tuple.size(); i++) {
        if (tuple.decode(i, ValueDecoder.of(DataType.of(ValueKind.TEXT), false, ','))
            instanceof ByteSlice value) {
          echo.put((byte) 't').putInt(value.length()).put(value.toBytes());
          values.add(Arrays.toString(value.toBytes()));
        } else {
          echo.put((byte) (tuple.isUnchanged(i) ? 'u' : 'n'));
          values.add(tuple.isUnchanged(i) ? "u" : "n");
        }
      }
      return values;
    }
  }

  /** The driver hands over a slice of a larger array. */
  private static Recorder parse(byte[] message) throws InterruptedException {
    ByteBuffer padded = ByteBuffer.allocate(message.length + 50).put(25, message);
    Recorder recorder = new Recorder();
    try {
      new PgoutputParser().parse(padded.slice(25, message.length), recorder);
    } catch (ActionableException e) {
      recorder.calls.add(ERROR);
    }
    return recorder;
  }

  @Property(seed = "1", tries = 300)
  void aMessageIsReadWholeAndNoPartOfItIs(@ForAll long seed) throws InterruptedException {
    Message message = new Message(seed, "BCTRIUD");
    byte[] bytes = message.bytes();
    assertThat(parse(bytes).calls).isEqualTo(message.calls);
    assertThat(parse(Arrays.copyOf(bytes, bytes.length + 1)).calls).containsExactly(ERROR);
    for (int length = 0; length < bytes.length; length++) {
      assertThat(parse(Arrays.copyOf(bytes, length)).calls).containsExactly(ERROR);
    }
  }

  @Property(seed = "2", tries = 10_000)
  void aGarbledMessageIsAnErrorOrExactlyTheRowThatItSpells(@ForAll long seed, @ForAll long damage)
      throws InterruptedException {
    byte[] bytes = DamagedBytes.to(new Message(seed, "BCTRIUDIUD").bytes(), damage);
    Recorder recorder = parse(bytes);
    if (recorder.calls.contains(ERROR)) {
      assertThat(recorder.calls).containsExactly(ERROR);
    } else if ("IUD".indexOf(bytes[0]) >= 0) {
      bytes[5] = bytes[5] == 'O' ? (byte) 'K' : bytes[5];
      assertThat(recorder.echo.flip()).isEqualTo(ByteBuffer.wrap(bytes));
    } else {
      assertThat(recorder.echo.position()).isZero();
    }
  }
}
