package io.walhouse.standalone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ProgressBarTest {

  @Test
  void showsRateAndTimeLeft() {
    assertThat(ProgressBar.line(1_000_000, 4_000_000, 800))
        .isEqualTo(
            "[#######-----------------------]  25%  1,000,000 of 4,000,000 rows  800 rows/s  1:02:30 left");
  }
}
