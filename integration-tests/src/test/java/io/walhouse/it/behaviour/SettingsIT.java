package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Settings that would have no effect. */
@Tag(HostKind.BOTH)
class SettingsIT extends BehaviourTestBase {
  @Test
  void allAreRefusedAtOnceBeforeAnythingIsCopied() {
    pg.execute("CREATE TABLE t (id int PRIMARY KEY, pin text)", "INSERT INTO t VALUES (1, '1234')");
    settings.source.putAll(
        Map.of(
            "column.blacklist", "public.t.pin",
            "table.whitelist", "public.t",
            "Schema.Include.List", "public",
            "colum.exclude.list", "public.t.pin",
            "column.mask.hash.SHA-256.salt.hush", "public.t.pin",
            "mapper.file", "mapper.json",
            "database.sslMode", "require"));
    settings.sink.putAll(Map.of("table.exclude.list", "public.t", "batch.max.row", "10"));
    pipeline.launch();

    assertThat(pipeline.awaitFailure())
        .contains("column.blacklist", "Did you mean column.exclude.list?", "table.whitelist")
        .contains("Did you mean table.include.list?", "Did you mean schema.include.list?")
        .contains("colum.exclude.list", "column.mask.hash", "mapper.file", "database.sslmode?")
        .contains("table.exclude.list", "Did you mean batch.max.rows?")
        .doesNotContain("hush");
    assertThat(ch.query("SHOW TABLES")).isEmpty();

    settings.source.clear();
    settings.sink.clear();
    settings.source.putAll(
        Map.of(
            "interval.handling.mode", "string",
            "provide.transaction.metadata", "false",
            "publish.via.partition.root", "true",
            "database.connectTimeout", "20",
            "errors.log.enable", "true",
            "confluent.topic.replication.factor", "1",
            "owner", "the data team"));
    pipeline.launch();
    awaitEqual("t");
  }
}
