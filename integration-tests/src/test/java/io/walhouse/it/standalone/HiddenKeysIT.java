package io.walhouse.it.standalone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.compare.Comparison;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;

/** A key that is masked or left out is in no job, and its copy still resumes. */
class HiddenKeysIT {
  private static final Pattern PACKED = Pattern.compile("H4sI[A-Za-z0-9+/=]+");

  @Test
  void aMaskedOrExcludedKeyIsStoredNowhere() {
    try (var pg = SharedServers.POSTGRES.createDatabase();
        var ch = SharedServers.CLICKHOUSE.createDatabase()) {
      for (String table : List.of("masked", "logged")) {
        pg.execute(
            "CREATE TABLE " + table + " (email text PRIMARY KEY, n int)",
            "INSERT INTO " + table + " SELECT 'secret' || g, g FROM generate_series(100, 199) g");
      }
      var settings = new PipelineSettings(pg, ch);
      settings.source.put("column.mask.hash.v2.MD5.with.salt.pepper", "public\\.masked\\.email");
      settings.source.put("snapshot.max.rows.per.second", "40");
      settings.mapper =
          """
          {"data": [{"source_table": "masked"}, {"source_table": "logged", "mode": "append", "exclude": ["email"]}]}""";
      try (var pipeline = new StandalonePipeline(settings)) {
        pipeline.start();
        Waits.await("progress")
            .ignoreExceptions()
            .until(
                () ->
                    states(ch).stream()
                        .anyMatch(
                            state -> state.matches(".*\\[\"masked\"][^}]*\"processed\":[1-9].*")));
        pipeline.stop();
        String first = "SELECT min(_version) FROM masked FINAL WHERE n = 199";
        String version = ch.value(first);
        pipeline.start();
        pipeline.succeed("backfill", "--wait");
        var same =
            Comparison.ofQueries(
                pg,
                "SELECT md5('pepper' || email) AS email, n FROM masked",
                ch,
                "SELECT * FROM masked_current");
        same.assertEqual();
        assertThat(ch.value(first)).as("a row from before the restart").isEqualTo(version);

        ch.execute("ALTER TABLE masked DELETE WHERE n = 150 SETTINGS mutations_sync = 2");
        assertThat(pipeline.succeed("verify", "masked", "--repair")).doesNotContain("secret");
        same.assertEqual();
        assertThat(states(ch)).isNotEmpty().noneMatch(state -> state.contains("secret"));
        for (String path : List.of("/api/backfill", "/api/status")) {
          assertThat(read(() -> pipeline.url(path).toURL().openStream()))
              .contains("masked")
              .doesNotContain("secret1");
        }
        assertThat(pipeline.log()).doesNotContain("secret1");
      }
    }
  }

  /** All that were ever stored and are not yet merged away, unpacked. */
  private static List<String> states(ClickHouseDatabase ch) {
    return PACKED
        .matcher(ch.query("SELECT * FROM _walhouse_offsets").toString())
        .results()
        .map(packed -> Base64.getDecoder().decode(packed.group()))
        .map(bytes -> read(() -> new GZIPInputStream(new ByteArrayInputStream(bytes))))
        .toList();
  }

  private static String read(Callable<InputStream> source) {
    return Unchecked.get(
        () -> {
          try (InputStream in = source.call()) {
            return new String(in.readAllBytes(), UTF_8);
          }
        });
  }
}
