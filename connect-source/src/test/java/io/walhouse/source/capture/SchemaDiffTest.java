package io.walhouse.source.capture;

import static io.walhouse.source.SourceFixtures.RULES;
import static io.walhouse.source.SourceFixtures.captured;
import static io.walhouse.source.SourceFixtures.column;
import static io.walhouse.source.SourceFixtures.part;
import static io.walhouse.source.SourceFixtures.rules;
import static io.walhouse.source.SourceFixtures.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ValueKind;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.state.TableFingerprint;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.postgresql.core.Oid;

class SchemaDiffTest {
  private static final Attribute ID = column(1, "id");
  private static final Attribute A = column(2, "a", Oid.INT4, ValueKind.INT32, null);
  private static final PublishedTable BEFORE = table(1, "t", ID, A);

  @Test
  void changesOfMetadataNeedNoBackfill() {
    assertThat(reason(BEFORE)).isNull();
    assertThat(reason(table(1, "t", ID, A, column(3, "added")))).isNull();
    assertThat(reason(table(1, "t", List.of(ID), 2, part(1, 1)))).isNull();
    assertThat(reason(table(1, "t", ID, column(2, "renamedAndWidened")))).isNull();
    assertThat(reason(table(1, "t", List.of(ID, A), 2, part(1, 2)))).as("VACUUM FULL").isNull();
  }

  @Test
  void changesThatMayGiveRowsNewValuesNeedOne() {
    assertThat(reason(table(1, "t", ID, column(2, "a", Oid.TEXT, ValueKind.TEXT, null))))
        .contains("column a");
    assertThat(reason(table(1, "t", ID, A, column(3, "b", Oid.INT8, ValueKind.INT64, "7"))))
        .as("a default")
        .contains("column b");
    assertThat(reason(table(1, "t", List.of(ID, A, column(3, "b")), 3, part(1, 2))))
        .as("a volatile default")
        .contains("column b");
    assertThat(reason(table(1, "t", ID, column(3, "a"))))
        .as("dropped and added again")
        .contains("column a");
    assertThat(reason(table(1, "t", ID, A, column(4, "b"))))
        .as("column 3 came and went")
        .contains("column b");
  }

  @Test
  void anotherNameOrKeyNeedsOne() {
    assertThat(reason(table(1, "u", ID, A))).contains("renamed");
    assertThat(reason(table(1, "t", List.of(A, ID), 2, part(1, 1)))).contains("key");
  }

  @Test
  void aNewPartitionIsReadAloneUnlessItWasReplicatedBefore() {
    TableFingerprint one = captured(partitioned(part(2, 1))).fingerprint();
    CapturedTable two = captured(partitioned(part(2, 1), part(3, 1)));

    assertThat(SchemaDiff.between(one, two, Set.of(1L), RULES))
        .isEqualTo(new SchemaDiff(null, List.of(3L)));
    assertThat(SchemaDiff.between(one, two, Set.of(1L, 3L), RULES).reason())
        .contains("became its partition");
    assertThat(
            SchemaDiff.between(
                    two.fingerprint(), captured(partitioned(part(2, 1))), Set.of(1L), RULES)
                .reason())
        .contains("partitions");
    assertThat(SchemaDiff.publishesMore(one, two.fingerprint())).isTrue();
    assertThat(SchemaDiff.publishesMore(two.fingerprint(), one)).isFalse();
  }

  @Test
  void aRenameDoesNotExposeAnExcludedColumn() {
    CaptureRules hiding = rules(Map.of("column.exclude.list", "public.t.a"));
    TableFingerprint before = new CapturedTable(BEFORE, null, Map.of(), hiding).fingerprint();
    var renamed = new CapturedTable(table(1, "t", ID, column(2, "b")), null, Map.of(), hiding);

    assertThatThrownBy(() -> SchemaDiff.refuseExposure(before, renamed.fingerprint()))
        .isInstanceOf(ActionableException.class)
        .hasMessageContaining("renamed to b");
  }

  private static PublishedTable partitioned(PublishedTable.Part... parts) {
    return table(1, "t", List.of(ID, A), 2, parts);
  }

  private static String reason(PublishedTable after) {
    return SchemaDiff.between(captured(BEFORE).fingerprint(), captured(after), Set.of(1L), RULES)
        .reason();
  }
}
