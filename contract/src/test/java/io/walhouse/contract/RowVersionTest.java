package io.walhouse.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.Comparator;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class RowVersionTest {
  record Parts(int epoch, long lsn, long ordinal) {
    RowVersion version() {
      return RowVersion.of(epoch, lsn, ordinal);
    }
  }

  @Provide
  Arbitrary<Parts> parts() {
    return Combinators.combine(
            Arbitraries.of(1, 2, RowVersion.MAX_EPOCH),
            Arbitraries.oneOf(Arbitraries.longs(), Arbitraries.of(1L << 23, 1L << 24, -1L)),
            Arbitraries.longs().between(0, (1L << 40) - 1))
        .as(Parts::new);
  }

  @Property(seed = "1")
  void ordersByEpochThenLsnThenOrdinal(@ForAll("parts") Parts a, @ForAll("parts") Parts b) {
    int expected =
        Integer.signum(
            Comparator.comparingInt(Parts::epoch)
                .thenComparing(Parts::lsn, Long::compareUnsigned)
                .thenComparingLong(Parts::ordinal)
                .compare(a, b));

    assertThat(Integer.signum(a.version().compareTo(b.version()))).isEqualTo(expected);
    assertThat(
            new BigInteger(a.version().toString())
                .compareTo(new BigInteger(b.version().toString())))
        .isEqualTo(expected);
    assertThat(new Parts(a.version().epoch(), a.version().lsn(), a.ordinal())).isEqualTo(a);
  }
}
