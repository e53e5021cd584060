package io.walhouse.source.replication;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Json;
import io.walhouse.contract.TableName;
import io.walhouse.contract.ValueKind;
import io.walhouse.source.StoredOffset;
import io.walhouse.source.api.CommandResult;
import io.walhouse.source.api.JobStatus;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.SourceCommand.PauseBackfills;
import io.walhouse.source.api.SourceCommand.PauseJob;
import io.walhouse.source.api.SourceCommand.RepairRows;
import io.walhouse.source.api.SourceCommand.RequireBackfills;
import io.walhouse.source.api.SourceCommand.ResumeBackfills;
import io.walhouse.source.api.SourceCommand.ResumeJob;
import io.walhouse.source.api.SourceCommand.Resync;
import io.walhouse.source.api.SourceCommand.StartBackfills;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.api.TableSelection;
import io.walhouse.source.api.TableSelection.All;
import io.walhouse.source.api.TableSelection.ByName;
import io.walhouse.source.api.TableSelection.ByOid;
import io.walhouse.source.api.TableSelection.ByPattern;
import io.walhouse.source.capture.StreamState;
import io.walhouse.source.catalog.PostgresType;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.BackfillJob.Status;
import io.walhouse.source.state.ReferenceCommit;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.state.TableFingerprint;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class CommandApplierTest {
  private static final long ORDERS = 10;
  private static final long USERS = 20;
  private static final long AUDIT_ORDERS = 30;
  private static final long UNKNOWN = 99;
  private static final List<List<String>> KEYS = List.of(List.of("7"));

  /** The table users was first called people, and its key is masked. */
  private static final ReplicationState STATE =
      ReplicationState.fresh("system", 1, "boot")
          .with(
              Map.of(
                  ORDERS,
                  table("public", "orders", "orders", false),
                  USERS,
                  table("public", "users", "people", true),
                  AUDIT_ORDERS,
                  table("audit", "orders", "orders", false)),
              List.of());

  @Test
  void selectsTablesByOidNameOrPattern() {
    assertThat(started(new All())).containsExactly(ORDERS, USERS, AUDIT_ORDERS);
    assertThat(started(new ByOid(List.of(USERS, UNKNOWN, ORDERS, USERS))))
        .containsExactly(USERS, ORDERS);
    assertThat(started(new ByName(new TableName("public", "users")))).containsExactly(USERS);
    assertThat(started(new ByName(new TableName("public", "people")))).containsExactly(USERS);
    assertThat(started(matching(".*\\.orders"))).containsExactly(ORDERS, AUDIT_ORDERS);
    assertThat(started(matching("orders"))).isEmpty();
  }

  @Test
  void startingLeavesAnActiveBackfillAloneButRequiringRestartsIt() {
    ReplicationState started = apply(STATE, new StartBackfills(only(ORDERS), 500));
    assertThat(apply(started, new StartBackfills(only(ORDERS), 9))).isSameAs(started);
    assertThat(started.jobs().all().get(0).required()).isFalse();

    assertThat(apply(started, new RequireBackfills(only(ORDERS))).jobs().all())
        .singleElement()
        .extracting(BackfillJob::attempt, BackfillJob::required, BackfillJob::batchSize)
        .containsExactly(2, true, 500);
  }

  @Test
  void aRepairStoresNoHiddenKeyAndDoesNotDisturbAnActiveJob() {
    ReplicationState state =
        apply(STATE, new RepairRows(ORDERS, KEYS), new RepairRows(USERS, KEYS));

    assertThat(state.jobs().all()).extracting(BackfillJob::keys).containsExactly(KEYS, List.of());
    assertThat(apply(state, new RepairRows(ORDERS, List.of(List.of("8"))))).isSameAs(state);
  }

  @Test
  void pausesAndResumesOnlyTheChosenJobs() {
    ReplicationState state =
        apply(STATE, new StartBackfills(new All(), 0), new PauseBackfills(matching("public.*")));
    assertThat(statuses(state)).containsExactly(Status.PAUSED, Status.PAUSED, Status.PENDING);

    state = apply(state, new ResumeJob(2), new PauseJob(3));
    assertThat(statuses(state)).containsExactly(Status.PAUSED, Status.RUNNING, Status.PAUSED);

    assertThat(statuses(apply(state, new ResumeBackfills(new All())))).containsOnly(Status.RUNNING);
  }

  @Test
  void aResyncRaisesTheEpochAtLeastToTheGivenOne() {
    assertThat(apply(STATE, new Resync(0)).history().epoch()).isEqualTo(2);
    assertThat(apply(STATE, new Resync(40)).history().epoch()).isEqualTo(40);
    assertThat(apply(STATE, new Resync(0)).history().resync()).isTrue();
  }

  @Test
  void onlyAResyncMakesUpAnOffsetThatWasNeverStored() {
    assertThat(StoredOffset.none().apply(new RequireBackfills(new All()))).isEmpty();
    assertThat(StoredOffset.none().apply(new Resync(5)).orElseThrow().state().epoch()).isEqualTo(5);
  }

  @Test
  void aReportResolvesTheNamesThatUsersType() {
    StateReport report = SourceReports.of(STATE);

    assertThat(report.named("people").oid()).isEqualTo(USERS);
    assertThat(report.named("audit.orders").oid()).isEqualTo(AUDIT_ORDERS);
    assertThatThrownBy(() -> report.named("orders"))
        .hasMessageContaining("Use one of: audit.orders, orders, users.");
  }

  @Test
  void everyStoredStatusCanBeReported() {
    assertThat(Status.values())
        .allSatisfy(
            status ->
                assertThat(JobStatus.valueOf(status.name()).isActive())
                    .isEqualTo(status.isActive()));
  }

  @Property(seed = "1", tries = 200)
  void noCommandLosesAJobOrGivesATableTwo(@ForAll("histories") List<SourceCommand> commands) {
    ReplicationState before = withEndedJob();
    BackfillJob ended = before.jobs().all().get(0);
    for (SourceCommand command : commands) {
      ReplicationState after = apply(before, command);

      assertThat(after.tables()).isEqualTo(before.tables());
      assertThat(
              after.jobs().all().stream()
                  .filter(job -> job.status().isActive())
                  .map(BackfillJob::table))
          .doesNotHaveDuplicates()
          .doesNotContain(UNKNOWN);
      assertThat(after.jobs().all()).extracting(BackfillJob::id).doesNotHaveDuplicates();
      assertThat(after.jobs().get(ended.id())).contains(ended);
      for (BackfillJob old : before.jobs().all()) {
        BackfillJob job = after.jobs().get(old.id()).orElseThrow();
        assertThat(job.status().isActive()).isEqualTo(old.status().isActive());
        assertThat(job.required() || !old.required()).as("stays required").isTrue();
      }
      boolean changed =
          !after.jobs().equals(before.jobs()) || !after.history().equals(before.history());
      assertThat(after.revision()).isEqualTo(before.revision() + (changed ? 1 : 0));
      before = after;
    }
  }

  @Property(seed = "1", tries = 50)
  void aStoredOffsetEndsLikeARunningSource(@ForAll("histories") List<SourceCommand> commands) {
    SourceOffset start = new SourceOffset(1234, withEndedJob()).with(new ReferenceCommit(1000, 42));
    StreamState running = new StreamState(start);
    CommandQueue queue = new CommandQueue();
    String json = Json.write(start);
    for (SourceCommand command : commands) {
      CompletableFuture<CommandResult> result = queue.submit(command);
      queue.apply(running);
      json =
          StoredOffset.parse(json)
              .apply(command)
              .map(offset -> offset.toJson().toString())
              .orElse(json);

      StateReport live = result.join().state();
      StateReport stored = StoredOffset.parse(json).state();
      assertThat(stored.epoch()).isEqualTo(live.epoch());
      assertThat(summary(stored)).isEqualTo(summary(live));
    }
    assertThat(Json.read(json, JsonNode.class).path("witness_lsn").asLong()).isEqualTo(1000);
    assertThat(StoredOffset.parse(json).lsn()).isEqualTo(1234);
  }

  @Test
  void aWithdrawnCommandIsNotApplied() {
    StreamState running = new StreamState(new SourceOffset(1, STATE));
    CommandQueue queue = new CommandQueue();
    queue.submit(new StartBackfills(new All(), 0)).cancel(false);

    queue.apply(running);

    assertThat(running.state().jobs().all()).isEmpty();
  }

  @Provide
  Arbitrary<List<SourceCommand>> histories() {
    Arbitrary<Long> oids = Arbitraries.of(ORDERS, USERS, AUDIT_ORDERS, UNKNOWN);
    Arbitrary<Integer> numbers = Arbitraries.integers().between(0, 5);
    Arbitrary<TableSelection> tables =
        Arbitraries.oneOf(
            oids.list().ofMaxSize(3).map(ByOid::new),
            Arbitraries.of(
                new All(), matching(".*orders"), new ByName(new TableName("public", "people"))));
    return Arbitraries.<SourceCommand>oneOf(
            tables.map(some -> new StartBackfills(some, 0)),
            tables.map(RequireBackfills::new),
            tables.map(PauseBackfills::new),
            tables.map(ResumeBackfills::new),
            oids.map(oid -> new RepairRows(oid, KEYS)),
            numbers.map(PauseJob::new),
            numbers.map(ResumeJob::new),
            numbers.map(Resync::new))
        .list()
        .ofMaxSize(15);
  }

  private static ReplicationState withEndedJob() {
    ReplicationState state = apply(STATE, new StartBackfills(only(ORDERS), 0));
    return state.with(state.jobs().abandon(ORDERS));
  }

  /** Leaves out the times, which come from the clock. */
  private static List<List<?>> summary(StateReport state) {
    return state.jobs().stream()
        .<List<?>>map(job -> List.of(job.id(), job.table(), job.status(), job.repairedKeys()))
        .toList();
  }

  private static ReplicationState apply(ReplicationState state, SourceCommand... commands) {
    for (SourceCommand command : commands) {
      state = CommandApplier.apply(command, state);
    }
    return state;
  }

  private static List<Long> started(TableSelection tables) {
    return apply(STATE, new StartBackfills(tables, 0)).jobs().all().stream()
        .map(BackfillJob::table)
        .toList();
  }

  private static List<Status> statuses(ReplicationState state) {
    return state.jobs().all().stream().map(BackfillJob::status).toList();
  }

  private static TableSelection only(long oid) {
    return new ByOid(List.of(oid));
  }

  private static TableSelection matching(String pattern) {
    return new ByPattern(List.of(Pattern.compile(pattern)));
  }

  private static TableFingerprint table(
      String schema, String name, String firstName, boolean hidesKey) {
    var type = new PostgresType(DataType.of(ValueKind.INT64), false, ',', "", List.of());
    var id = new TableFingerprint.Column(1, "id", 20, -1, type, true, false, 0, "", 0, 0, 0);
    return new TableFingerprint(
        new TableName(schema, name),
        new TableName(schema, firstName),
        "",
        "",
        List.of(name),
        List.of(1),
        false,
        1,
        List.of(id),
        List.of(),
        hidesKey,
        List.of(),
        List.of(),
        Map.of());
  }
}
