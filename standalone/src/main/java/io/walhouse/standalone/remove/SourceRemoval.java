package io.walhouse.standalone.remove;

import io.walhouse.source.SourceAdmin;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.StoredOffset;
import io.walhouse.source.api.PublicationReport;
import io.walhouse.source.api.SlotReport;
import java.io.PrintWriter;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Shows or drops what one source keeps. The slot goes first, since it fills Postgres' disk even
 * while ClickHouse is gone. After an interruption, a second run drops the rest.
 */
public final class SourceRemoval {

  private final RemovableSource source;
  private final SourceConfig config;
  private final SourceAdmin postgres;
  private final boolean confirmed;
  private final PrintWriter out;

  /** Unless it is {@code confirmed}, it changes nothing. */
  public SourceRemoval(RemovableSource source, boolean confirmed, PrintWriter out) {
    this.source = source;
    this.confirmed = confirmed;
    this.out = out;
    config = new SourceConfig(source.connector().settings());
    postgres = new SourceAdmin(config);
  }

  public String slot() {
    return config.slot();
  }

  /** {@code leaving} are the slots of all sources that this command removes. */
  public void run(Set<String> leaving) throws InterruptedException {
    // Asking first also keeps a connector running if this machine cannot reach its Postgres.
    Optional<SlotReport> slot = config.readSlot();
    Map<String, String> settings = source.connector().settings();
    out.printf(
        "Source %s, database %s on %s:%n",
        source.connector(), settings.get("database.dbname"), settings.get("database.hostname"));
    if (confirmed) {
      source.stop();
      slot = config.readSlot();
    }
    removeSlot(slot.orElse(null));
    removePublication(leaving);
    removeOffset();
    if (confirmed) {
      out.println(source.finish());
    }
  }

  private void removeSlot(@Nullable SlotReport slot) {
    String subject = "Slot " + slot();
    if (slot == null) {
      say(subject + " does not exist.");
    } else {
      drop(
          "%s (%s, keeping %d MB of WAL)"
              .formatted(subject, slot.inUse() ? "in use" : "idle", slot.retainedBytes() >> 20),
          postgres::dropSlot);
    }
  }

  private void removePublication(Set<String> leaving) {
    String subject = "Publication " + postgres.publication();
    PublicationReport found = postgres.readPublication(leaving).orElse(null);
    if (found == null) {
      say(subject + " does not exist.");
    } else if (!found.ours()) {
      say(subject + " stays, because Walhouse did not create it.");
    } else if (!found.possibleReaders().isEmpty()) {
      say(
          "%s stays, because other slots may read it: %s. If none does, run: %s;"
              .formatted(
                  subject, String.join(", ", found.possibleReaders()), found.dropStatement()));
    } else if (!found.owned()) {
      say(
          subject
              + " stays, because it has another owner, who can run: "
              + found.dropStatement()
              + ";");
    } else {
      drop(subject, postgres::dropPublication);
    }
  }

  private void removeOffset() {
    StoredOffset offset = source.offset().orElse(null);
    if (offset == null) {
      say("Any offset that the cluster has for the deleted connector would be dropped.");
    } else if (offset.lsn() == 0) {
      say("No offset is stored.");
    } else {
      drop("The offset", () -> source.forget(offset));
      if (offset.remainder().isPresent()) {
        say("Only its count of resyncs stays, so that new rows outrank those in ClickHouse.");
      }
    }
  }

  private void drop(String subject, Runnable drop) {
    if (confirmed) {
      drop.run();
    }
    say(subject + (confirmed ? " was dropped." : " would be dropped."));
  }

  private void say(String sentence) {
    out.println("  " + sentence);
  }
}
