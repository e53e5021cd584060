package io.walhouse.diagnostics.check;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ActionableException.Server;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The fixes of a check as a SQL script for one server. All that the script does not fix is in it as
 * comments.
 */
final class FixScript {
  private final Map<String, Finding> findings = new LinkedHashMap<>();

  private record Finding(ActionableException error, boolean isProblem) {}

  void add(ActionableException error, boolean isProblem) {
    findings.putIfAbsent(error.what() + error.fix(), new Finding(error, isProblem));
  }

  /**
   * In the order in which they were found, since a table needs its replica identity before it is
   * published.
   */
  String text(Server server) {
    Set<String> written = new HashSet<>();
    StringBuilder script = new StringBuilder();
    for (Finding finding : findings.values()) {
      ActionableException.Script fix = finding.error().script();
      script.append(
          comment((finding.isProblem() ? "Problem: " : "Warning: ") + finding.error().what()));
      if (fix == null) {
        script.append(comment("Not fixed by this script. " + finding.error().fix()));
      } else if (fix.server() != server) {
        script.append(
            comment(
                "Fixed by `walhouse check --sql=%s`."
                    .formatted(fix.server().name().toLowerCase(Locale.ROOT))));
      } else {
        fix.statements().stream()
            .filter(written::add)
            .forEach(sql -> script.append(sql).append(";\n"));
      }
      script.append('\n');
    }
    return findings.isEmpty() ? "-- Nothing needs a fix.\n" : script.toString();
  }

  /** A name may hold a line break, and what follows it must not become SQL. */
  private static String comment(String text) {
    return text.strip().lines().map(line -> "-- " + line + "\n").collect(joining());
  }
}
