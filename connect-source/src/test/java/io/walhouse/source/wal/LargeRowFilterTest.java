package io.walhouse.source.wal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class LargeRowFilterTest {
  private static final int LIMIT = 20_000;

  /** However the socket and the driver cut the bytes, only the large value of a large row goes. */
  @Property(seed = "1", tries = 200)
  void leavesOutOnlyTheLargeValuesOfRowsOverTheLimit(@ForAll Random random) throws IOException {
    var sent = new ByteArrayOutputStream();
    var expected = new ByteArrayOutputStream();
    for (int row = 0; row < 30; row++) {
      int size = List.of(0, 7, 100, LIMIT / 2, LIMIT).get(random.nextInt(5));
      sent.writeBytes(insert("I", size));
      expected.writeBytes(size == LIMIT ? insert("!I", -1) : insert("I", size));
    }
    InputStream socket =
        new ByteArrayInputStream(sent.toByteArray()) {
          @Override
          public synchronized int read(byte[] target, int offset, int length) {
            return super.read(
                target, offset, Math.min(length, 1 + random.nextInt(1 << random.nextInt(14))));
          }
        };

    assertThat(new LargeRowFilter(socket, LIMIT).readAllBytes()).isEqualTo(expected.toByteArray());
  }

  /** A CopyData message with a key and one value. A negative size stands for an unchanged value. */
  private static byte[] insert(String type, int size) {
    ByteBuffer out =
        ByteBuffer.allocate(LIMIT + 100)
            .put((byte) 'd')
            .putInt(0)
            .put((byte) 'w')
            .put(new byte[24]);
    out.put(type.getBytes(UTF_8))
        .putInt(1)
        .put((byte) 'N')
        .putChar((char) 2)
        .put((byte) 't')
        .putInt(1)
        .put((byte) '7');
    if (size < 0) {
      out.put((byte) 'u');
    } else {
      out.put((byte) 't').putInt(size).put(new byte[size]);
    }
    return Arrays.copyOf(out.putInt(1, out.position() - 1).array(), out.position());
  }
}
