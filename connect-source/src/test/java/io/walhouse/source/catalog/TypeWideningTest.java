package io.walhouse.source.catalog;

import static io.walhouse.source.catalog.TypeWidening.keepsValues;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.RoundingMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.postgresql.core.Oid;

class TypeWideningTest {
  @Property(seed = "1", tries = 500)
  void aWiderNumericHoldsTheLargestOldValueWithTheSameText(
      @ForAll @IntRange(min = 5, max = 90) int oldDigits,
      @ForAll @IntRange(max = 3) int oldScale,
      @ForAll @IntRange(min = 5, max = 90) int newDigits,
      @ForAll @IntRange(max = 3) int newScale) {
    var largest = new BigDecimal("9".repeat(oldDigits)).movePointLeft(oldScale);
    BigDecimal stored = largest.setScale(newScale, RoundingMode.HALF_UP);
    boolean fits =
        stored.toPlainString().equals(largest.toPlainString()) && stored.precision() <= newDigits;

    assertThat(
            keepsValues(
                Oid.NUMERIC,
                numeric(oldDigits, oldScale),
                Oid.NUMERIC,
                numeric(newDigits, newScale)))
        .isEqualTo(fits && (newDigits <= 76 || newDigits == oldDigits));
  }

  @Test
  void integersAndTextsWidenInOneDirectionOnly() {
    assertThat(keepsValues(Oid.INT2, -1, Oid.INT8, -1)).isTrue();
    assertThat(keepsValues(Oid.INT8, -1, Oid.INT4, -1)).isFalse();
    assertThat(keepsValues(Oid.VARCHAR, 14, Oid.TEXT, -1)).isTrue();
    assertThat(keepsValues(Oid.VARCHAR, 14, Oid.VARCHAR, 24)).isTrue();
    assertThat(keepsValues(Oid.TEXT, -1, Oid.VARCHAR, 24)).isFalse();
    assertThat(keepsValues(Oid.TIMESTAMP, 6, Oid.TIMESTAMP, 3)).isFalse();
  }

  @Test
  void aChangeThatAltersTheTextIsNoWidening() {
    assertThat(keepsValues(Oid.BPCHAR, 14, Oid.BPCHAR, 24)).isFalse();
    assertThat(keepsValues(Oid.FLOAT4, -1, Oid.FLOAT8, -1)).isFalse();
    assertThat(keepsValues(Oid.TIMESTAMP, -1, Oid.TIMESTAMPTZ, -1)).isFalse();
  }

  private static int numeric(int precision, int scale) {
    return ((precision << 16) | scale) + 4;
  }
}
