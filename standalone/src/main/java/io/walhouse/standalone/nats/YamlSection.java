package io.walhouse.standalone.nats;

import io.walhouse.contract.ActionableException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * A mapping of a YAML file. Values stay the text that was typed, so the password 007 is no number.
 * Keys take any letter case. Messages give lines, and never quote the file, which holds secrets.
 */
final class YamlSection {
  private final Path file;
  private final Node node;
  private final String name;
  private final Map<String, NodeTuple> entries = new LinkedHashMap<>();
  private final Set<String> asked = new HashSet<>();

  private YamlSection(Path file, Node node, String name) {
    this.file = file;
    this.node = node;
    this.name = name;
    if (!(node instanceof MappingNode mapping)) {
      throw new ActionableException(
          place(node) + name + " has no keys.",
          "Write it as key: value, with a space after the colon. A no-break space does not count.");
    }
    for (NodeTuple entry : mapping.getValue()) {
      String key = keyOf(entry);
      if (entries.put(key.toLowerCase(Locale.ROOT), entry) != null) {
        throw new ActionableException(
            place(entry.getKeyNode()) + key + " appears twice.", "Keep one.");
      }
    }
  }

  static YamlSection read(Path file) {
    LoaderOptions options = new LoaderOptions();
    options.setMergeOnCompose(true);
    options.setMaxAliasesForCollections(10_000);
    try (InputStream bytes = Files.newInputStream(file)) {
      Node root = new Yaml(options).compose(new UnicodeReader(bytes));
      if (root == null) {
        throw new ActionableException(file + " is empty.", "Start from nats.example.yaml.");
      }
      return new YamlSection(file, root, "the file");
    } catch (NoSuchFileException e) {
      throw new ActionableException(
          "The file " + file.toAbsolutePath() + " does not exist.", "Correct its path.", e);
    } catch (MarkedYAMLException e) {
      // A password that starts with a special character would be quoted as an alias or a tag.
      String fault =
          e.getProblem()
              .replaceFirst("(?s)(alias|tag|but found)\\b.*", "$1")
              .replace(", but found", "");
      throw new ActionableException(
          "%s, line %d: %s.".formatted(file, e.getProblemMark().getLine() + 1, fault),
          "Correct the YAML there. Use plain spaces, not tabs or no-break spaces, in indents and after colons. Put values with special characters in quotes.");
    } catch (IOException | YAMLException e) {
      String cause =
          e.getCause() instanceof CharacterCodingException ? "it is not UTF-8" : e.getMessage();
      throw new ActionableException(
          file + " cannot be read: " + cause + ".",
          "Name a UTF-8 file that this user may read.",
          e);
    }
  }

  private static String keyOf(NodeTuple entry) {
    return entry.getKeyNode() instanceof ScalarNode key ? key.getValue() : "?";
  }

  private @Nullable Node value(String key) {
    asked.add(key);
    NodeTuple entry = entries.get(key);
    return entry == null || entry.getValueNode().getTag().equals(Tag.NULL)
        ? null
        : entry.getValueNode();
  }

  /** Empty when the key is absent, null or the empty text. */
  Optional<String> text(String key) {
    Node value = value(key);
    if (value != null && !(value instanceof ScalarNode)) {
      throw problem(
          key, "is a list or a mapping", "Give one value, in quotes if it starts with [ or {.");
    }
    if (value != null && !value.getTag().startsWith(Tag.PREFIX)) {
      throw problem(key, "starts with !, which makes it a YAML tag", "Put it in quotes.");
    }
    return Optional.ofNullable((ScalarNode) value)
        .map(ScalarNode::getValue)
        .filter(text -> !text.isEmpty());
  }

  boolean flag(String key) {
    return switch (text(key).orElse("false").strip().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on", "y" -> true;
      case "false", "no", "off", "n" -> false;
      default -> throw problem(key, "is neither true nor false", "Write one of them.");
    };
  }

  Optional<YamlSection> section(String key) {
    return Optional.ofNullable(value(key)).map(value -> new YamlSection(file, value, key));
  }

  List<YamlSection> sections(String key) {
    Node value = value(key);
    if (!(value instanceof SequenceNode list) || list.getValue().isEmpty()) {
      throw value == null
          ? missing(key)
          : problem(key, "lists nothing", "Start each item with a dash.");
    }
    return list.getValue().stream()
        .map(item -> new YamlSection(file, item, "an item of " + key))
        .toList();
  }

  /** Counts keys as known that have no effect. */
  void ignore(String... keys) {
    asked.addAll(List.of(keys));
  }

  /** A warning for each key that nobody has asked for. */
  List<String> unknownKeyWarnings() {
    return entries.entrySet().stream()
        .filter(entry -> !asked.contains(entry.getKey()))
        .map(Map.Entry::getValue)
        .map(
            entry ->
                place(entry.getKeyNode())
                    + "the unknown key "
                    + shown(keyOf(entry))
                    + " is ignored.")
        .toList();
  }

  /** With no space after its colon, a key runs on into its value. */
  private static String shown(String key) {
    return key.replaceFirst("(?s)[:=].*", "");
  }

  ActionableException missing(String key) {
    return new ActionableException(
        place(node) + name + " lacks " + key + ".", "Add it, as nats.example.yaml shows.");
  }

  ActionableException problem(String key, String fault, String fix) {
    NodeTuple entry = entries.get(key);
    return new ActionableException(
        place(entry == null ? node : entry.getKeyNode()) + key + " " + fault + ".", fix);
  }

  private String place(Node at) {
    return file + ", line " + (at.getStartMark().getLine() + 1) + ": ";
  }
}
