package io.walhouse.testkit.compare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.walhouse.testkit.Unchecked;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A multiset of rows in fixed memory: each row's hash picks a bucket and is added to its sum. The
 * buckets in which two fingerprints differ say which few rows are worth a second look.
 */
final class RowSetHash {
  static final int BUCKETS = 1 << 14;

  private final MessageDigest digest = Unchecked.get(() -> MessageDigest.getInstance("SHA-256"));
  private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);
  private final long[] sums = new long[BUCKETS];
  private long rows;

  void add(List<String> row) {
    ByteBuffer hash = hash(row);
    sums[bucket(hash)] += hash.getLong(Long.BYTES);
    rows++;
  }

  long rows() {
    return rows;
  }

  int bucketOf(List<String> row) {
    return bucket(hash(row));
  }

  boolean matches(RowSetHash other) {
    return rows == other.rows && Arrays.equals(sums, other.sums);
  }

  BitSet differingBuckets(RowSetHash other, long limit) {
    var buckets = new BitSet();
    IntStream.range(0, BUCKETS)
        .filter(i -> sums[i] != other.sums[i])
        .limit(limit)
        .forEach(buckets::set);
    return buckets;
  }

  private static int bucket(ByteBuffer hash) {
    return hash.getInt(0) & (BUCKETS - 1);
  }

  private ByteBuffer hash(List<String> row) {
    for (String value : row) {
      digest.update(length.putInt(0, value == null ? -1 : value.length()).array());
      if (value != null) {
        digest.update(value.getBytes(ISO_8859_1));
      }
    }
    return ByteBuffer.wrap(digest.digest());
  }
}
