package io.walhouse.source.catalog;

import static io.walhouse.source.SourceFixtures.RULES;
import static io.walhouse.source.SourceFixtures.rules;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class PublicationPlannerTest {
  private static final CaptureRules NAMED = rules(Map.of("table.include.list", "public.*"));
  private static final CaptureRules UNMANAGED =
      rules(Map.of("table.include.list", "public.*", "publication.autocreate.mode", "disabled"));

  private final List<PublicationPlanner.Step> steps = new ArrayList<>();

  @Property(seed = "1", tries = 500)
  void aTableWithoutAReplicaIdentityIsNeverPublished(@ForAll Random random) {
    steps.clear();
    List<CatalogRelation> roots = randomTables(random);
    int version = 10 + random.nextInt(9);
    CaptureRules rules = random.nextBoolean() ? NAMED : RULES;
    PublicationPlanner planner = plan(rules, Publication.empty(), version, roots);

    List<CatalogRelation> added = steps.stream().map(PublicationPlanner.Step::table).toList();
    assertThat(added).doesNotHaveDuplicates();
    assertThat(added.stream().filter(table -> table.partitioned() && version < 13)).isEmpty();
    assertThat(
            added.stream()
                .flatMap(table -> table.partitioned() ? table.leaves().stream() : Stream.of(table)))
        .allMatch(
            leaf ->
                leaf.logged()
                    && (leaf.identity() == 'f'
                        || (leaf.identity() != 'n' && !leaf.key().isEmpty())));

    Publication after = Publication.empty().with(added);
    if (!rules.takesOtherTables()) {
      assertThat(roots)
          .as("each named table is published in full, or reported")
          .allMatch(
              root ->
                  (after.parts(root).size() == root.leaves().size())
                      != planner.unpublished().containsKey(root.oid()));
    }
    steps.clear();
    plan(rules, after, version, roots);
    assertThat(steps).as("a second round").isEmpty();
  }

  @Test
  void aTableThatLostItsKeyIsDroppedOnlyFromWalhousesOwnPublication() {
    List<CatalogRelation> roots = List.of(relation(1, 'r', 'd', false, true, 0));
    Publication ours = Publication.empty().with(roots);
    plan(
        RULES,
        new Publication(ours.publicationVersion(), false, false, false, ours.entries(), Map.of()),
        16,
        roots);
    assertThat(steps).isEmpty();

    plan(RULES, ours, 16, roots);
    assertThat(steps)
        .singleElement()
        .satisfies(step -> assertThat(step.sql()).contains("DROP TABLE"));
  }

  @Test
  void anUnmanagedPublicationIsLeftAloneAndTheUserGetsTheStatement() {
    PublicationPlanner planner =
        plan(UNMANAGED, Publication.empty(), 16, List.of(relation(1, 'r', 'd', true, true, 0)));

    assertThat(steps).isEmpty();
    assertThat(planner.obstacles().get(0).problem().fix())
        .contains("ADD TABLE ONLY \"public\".\"t1\"");
  }

  @Test
  void aLockedTableWaitsWithoutStoppingThePipeline() {
    var planner = new PublicationPlanner(NAMED, Publication.empty(), 16, step -> false);
    planner.publish(List.of(relation(1, 'r', 'd', true, true, 0)), root -> true, root -> true);

    assertThat(planner.blocked()).isTrue();
    assertThat(planner.obstacles()).isEmpty();
    assertThat(planner.unpublished().get(1L).reason()).contains("locked");
  }

  @Test
  void eachUnsupportedTableGetsTheFixThatSuitsIt() {
    assertThat(fix(relation(1, 'r', 'd', true, false, 0))).contains("SET LOGGED");
    assertThat(fix(relation(1, 'r', 'n', true, true, 0))).contains("REPLICA IDENTITY DEFAULT");
    assertThat(fix(relation(1, 'r', 'd', false, true, 0)))
        .contains("primary key", "REPLICA IDENTITY FULL");
    assertThat(fix(relation(1, 'p', 'd', false, true, 0), relation(2, 'f', 'n', false, true, 1)))
        .contains("foreign table");
    assertThat(fix(relation(1, 'r', 'd', true, true, 0), relation(2, 'r', 'd', false, true, 1)))
        .contains("the same primary key");
  }

  private static String fix(CatalogRelation... family) {
    CatalogRelation root = CatalogRelation.roots(List.of(family)).get(0);
    return new UnsupportedTables(16).of(root, root.leaves()).get(0).fix();
  }

  private PublicationPlanner plan(
      CaptureRules rules, Publication publication, int version, List<CatalogRelation> roots) {
    var planner = new PublicationPlanner(rules, publication, version, steps::add);
    planner.publish(roots, root -> true, root -> rules.names(root.name()));
    return planner;
  }

  /** Plain tables, and partitioned ones with up to three partitions. */
  private static List<CatalogRelation> randomTables(Random random) {
    List<CatalogRelation> all = new ArrayList<>();
    for (int table = 0; table < 4; table++) {
      long root = all.size() + 1L;
      int partitions = random.nextInt(4);
      boolean keyed = random.nextBoolean();
      for (int i = 0; i <= partitions; i++) {
        boolean parent = i == 0 && partitions > 0;
        all.add(
            relation(
                root + i,
                parent ? 'p' : 'r',
                "dddfn".charAt(random.nextInt(5)),
                keyed,
                parent || random.nextInt(8) > 0,
                i == 0 ? 0 : root,
                i > 0));
      }
    }
    return CatalogRelation.roots(all);
  }

  private static CatalogRelation relation(
      long oid, char kind, char identity, boolean keyed, boolean logged, long parent) {
    return relation(oid, kind, identity, keyed, logged, parent, false);
  }

  private static CatalogRelation relation(
      long oid,
      char kind,
      char identity,
      boolean keyed,
      boolean logged,
      long parent,
      boolean partition) {
    return new CatalogRelation(
        oid,
        new TableName("public", "t" + oid),
        kind,
        identity,
        oid,
        0,
        partition,
        parent == 0 ? Map.of() : Map.of(parent, "1"),
        "",
        keyed ? List.of("id") : List.of(),
        List.of(),
        logged,
        false,
        false,
        List.of(),
        new ArrayList<>(),
        new ArrayList<>());
  }
}
