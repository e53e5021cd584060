package io.walhouse.standalone.config;

import io.walhouse.contract.ActionableException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads {@code NAME=value} lines, with {@code export}, comments and either kind of quotes. Nothing
 * is expanded, so a password with a dollar sign stays as it is. Messages never quote a line.
 */
final class DotEnv {
  private static final Pattern BLANK = Pattern.compile("[\\uFEFF\\h]*+(#.*)?");
  private static final Pattern ASSIGNMENT =
      Pattern.compile("[\\uFEFF\\h]*+(?:(?i:export|set)\\h++)?([A-Za-z_][\\w.]*+)\\h*+=(.*)");
  private static final Pattern QUOTED =
      Pattern.compile("\\h*+(?:\"((?:[^\"\\\\]++|\\\\.)*+)\"|'([^']*+)')\\h*+(#.*)?");
  private static final Pattern COMMENT = Pattern.compile("\\h#.*");

  private DotEnv() {}

  static Map<String, String> read(Path file) {
    return Files.isRegularFile(file)
        ? parse(file.toString(), TextFile.read(file.toString(), file))
        : Map.of();
  }

  static Map<String, String> parse(String file, String text) {
    Map<String, String> variables = new HashMap<>();
    List<String> lines = text.lines().toList();
    for (int i = 0; i < lines.size(); i++) {
      String place = "Line " + (i + 1) + " of " + file;
      Matcher assignment = ASSIGNMENT.matcher(lines.get(i));
      if (assignment.matches()) {
        variables.put(
            assignment.group(1).toUpperCase(Locale.ROOT), value(place, assignment.group(2)));
      } else if (!BLANK.matcher(lines.get(i)).matches()) {
        throw new ActionableException(
            place + " is not NAME=value.", "Fix it, or start it with #. The file must be UTF-8.");
      }
    }
    return variables;
  }

  private static String value(String place, String text) {
    Matcher quoted = QUOTED.matcher(text);
    if (quoted.matches()) {
      return quoted.group(1) == null
          ? quoted.group(2)
          : quoted.group(1).replaceAll("\\\\([\"\\\\$])", "$1");
    }
    String bare = COMMENT.matcher(text).replaceFirst("").replace('\u00a0', ' ').strip();
    if (bare.matches("[\"'\u201c\u2018].*")) {
      throw new ActionableException(
          place + " has a quote that is curly or not closed at the end of the value.",
          "Put the whole value, on one line, between straight quotes.");
    }
    return bare;
  }
}
