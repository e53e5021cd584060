package io.walhouse.source.state;

import static io.walhouse.source.SourceFixtures.captured;
import static io.walhouse.source.SourceFixtures.column;
import static io.walhouse.source.SourceFixtures.table;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class BackfillJobsTest {
  private static final TableFingerprint TABLE =
      captured(table(1, "t", column(1, "id"))).fingerprint();

  @Property(seed = "1", tries = 300)
  void aTableHasOneActiveJobAndNoEditWeakensIt(@ForAll Random random) {
    BackfillJobs jobs = BackfillJobs.NONE;
    for (int step = 0; step < 30; step++) {
      BackfillJobs before = jobs;
      jobs = edit(jobs, random);

      assertThat(jobs.all()).extracting(BackfillJob::id).doesNotHaveDuplicates();
      List<BackfillJob> active =
          jobs.all().stream().filter(job -> job.status().isActive()).toList();
      assertThat(active).extracting(BackfillJob::table).doesNotHaveDuplicates();
      for (BackfillJob job : active) {
        before.get(job.id()).ifPresent(old -> assertNotWeaker(old, job));
      }
      assertThat(jobs.all())
          .as("an ended job stores no keys")
          .allMatch(job -> job.status().isActive() || job.keys().isEmpty());
    }
  }

  private static void assertNotWeaker(BackfillJob old, BackfillJob job) {
    assertThat(old.status().isActive()).as("an ended job stays ended").isTrue();
    assertThat(job.required() || !old.required()).as("it stays required").isTrue();
    assertThat(
            job.isWhole()
                || (!old.isWhole()
                    && job.parts().containsAll(old.parts())
                    && job.keys().containsAll(old.keys())))
        .as("%s covers %s", job, old)
        .isTrue();
  }

  private static BackfillJobs edit(BackfillJobs jobs, Random random) {
    long table = random.nextInt(3);
    int id = random.nextInt(jobs.lastId() + 2);
    return switch (random.nextInt(9)) {
      case 0 -> jobs.request(table, TABLE, 0);
      case 1 -> jobs.require(table, TABLE, List.of());
      case 2 -> jobs.require(table, TABLE, List.of(10L + random.nextInt(3)));
      case 3 -> jobs.repair(table, TABLE, List.of(List.of("7")));
      case 4 -> jobs.await(table, TABLE.name(), List.of(), random.nextBoolean(), "locked");
      case 5 -> jobs.pause(id);
      case 6 -> jobs.resume(id);
      case 7 -> jobs.abandon(table);
      default -> jobs.update(id, job -> job.with(BackfillJob.Status.COMPLETED, null));
    };
  }
}
