package io.walhouse.source.nats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.apache.kafka.common.config.ConfigDef.NO_DEFAULT_VALUE;

import io.walhouse.contract.config.SettingGroup;
import io.walhouse.contract.config.UnknownSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Validator;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The NATS source's settings. Those of a subject have the prefix {@code subjects.<alias>.}. */
public final class NatsConfig extends AbstractConfig {
  public static final String SERVERS = "nats.servers";
  public static final String CLIENT_NAME = "nats.client.name";
  public static final String USER = "nats.user";
  public static final String PASSWORD = "nats.password";
  public static final String TOKEN = "nats.token";
  public static final String CREDENTIALS = "nats.credentials.file";
  public static final String TLS_CA = "nats.tls.ca.file";
  public static final String TLS_KEYSTORE = "nats.tls.keystore.file";
  public static final String TLS_KEYSTORE_PASSWORD = "nats.tls.keystore.password";
  public static final String MAX_RECONNECTS = "nats.max.reconnects";
  public static final String RECONNECT_WAIT = "nats.reconnect.wait.ms";
  public static final String CONNECT_TIMEOUT = "nats.connect.timeout.ms";
  public static final String ACK_WAIT = "nats.ack.wait.ms";
  public static final String BUFFER_BYTES = "buffer.max.bytes";
  public static final String MAPPER = "mapper.file";
  public static final String PLUGINS = "plugins.dir";
  public static final String TOPIC_PREFIX = "topic.prefix";
  public static final String SUBJECTS = "subjects";

  public static final String NAME = "name";
  public static final String QUEUE = "queue";
  public static final String TABLE = "table";
  public static final String MODE = "mode";
  public static final String CONSUMER = "consumer";
  public static final String START = "start";
  public static final String MAX_SIZE = "max.size";
  public static final String MAX_WAIT = "max.wait.ms";

  private static final Pattern SERVER =
      Pattern.compile(
          "(?i)((nats|tls|wss?)://)?([^\\s/]+@)?([\\w.-]+|\\[[0-9a-f:.]+])(:\\d{1,5})?(/\\S*)?");

  NatsConfig(Map<String, String> settings) {
    super(definition(settings), settings, false);
    UnknownSettings.refuse(settings.getOrDefault("name", ""), unknownSettings(settings));
  }

  /** The settings that would be ignored, each with what to do about it. */
  public static Map<String, String> unknownSettings(Map<String, String> settings) {
    Map<String, String> found =
        UnknownSettings.find(settings, definition(settings).names(), (key, value) -> false);
    List<String> aliases = split(requireNonNullElse(settings.get(SUBJECTS), ""));
    found.replaceAll(
        (key, fix) ->
            key.startsWith(SUBJECTS + ".")
                    && aliases.stream().noneMatch(alias -> key.startsWith(prefix(alias)))
                ? "Add its alias to " + SUBJECTS + ", or remove it."
                : fix);
    return found;
  }

  /** The settings of the connection, and of each subject that {@code settings} lists. */
  public static ConfigDef definition(Map<String, String> settings) {
    ConfigDef definition = new ConfigDef();
    SettingGroup group = new SettingGroup(definition, "NATS");
    defineConnection(group);
    defineDelivery(group);
    split(requireNonNullElse(settings.get(SUBJECTS), "")).stream()
        .distinct()
        .forEach(alias -> defineSubject(new SettingGroup(definition, "NATS", prefix(alias))));
    return definition;
  }

  public static String prefix(String alias) {
    return SUBJECTS + "." + alias + ".";
  }

  private static void defineConnection(SettingGroup group) {
    group.add(
        SERVERS,
        ConfigDef.Type.PASSWORD,
        NO_DEFAULT_VALUE,
        NatsConfig::checkServers,
        "Addresses such as nats://host:4222 or tls://host:4222, joined by commas.");
    group.add(
        CLIENT_NAME,
        ConfigDef.Type.STRING,
        "walhouse",
        null,
        "The name of the connection, and the value of ClientId.");
    group.add(USER, ConfigDef.Type.STRING, null, null, "The user.");
    group.add(PASSWORD, ConfigDef.Type.PASSWORD, null, null, "The user's password.");
    group.add(TOKEN, ConfigDef.Type.PASSWORD, null, null, "A token, in place of a user.");
    group.file(CREDENTIALS, "A .creds file with a user's JWT and seed.");
    group.file(
        TLS_CA, "A PEM file of the authority to trust in place of the JVM's. It turns TLS on.");
    group.file(
        TLS_KEYSTORE, "A PKCS#12 file with the client's certificate and key. It turns TLS on.");
    group.add(
        TLS_KEYSTORE_PASSWORD, ConfigDef.Type.PASSWORD, null, null, "The password of that file.");
    group.add(
        MAX_RECONNECTS,
        ConfigDef.Type.INT,
        -1,
        null,
        "How many failed attempts to connect stop the task. A negative number sets no limit.");
    group.add(
        RECONNECT_WAIT,
        ConfigDef.Type.INT,
        500,
        Range.atLeast(0),
        "The pause between those attempts.");
    group.add(
        CONNECT_TIMEOUT,
        ConfigDef.Type.INT,
        5000,
        Range.atLeast(0),
        "The time for one attempt. Less than the default counts as the default.");
  }

  private static void defineDelivery(SettingGroup group) {
    group.add(
        SUBJECTS,
        ConfigDef.Type.LIST,
        NO_DEFAULT_VALUE,
        NatsConfig::checkAliases,
        "An alias for each subscription, whose settings are subjects.<alias>.name and so on.");
    group.add(
        TOPIC_PREFIX,
        ConfigDef.Type.STRING,
        "walhouse.nats",
        matches(Pattern.compile("[\\w.-]+"), "Use letters, digits, dots, dashes and underscores."),
        "A table's topic is <topic.prefix>.<table>.");
    group.add(
        ACK_WAIT,
        ConfigDef.Type.INT,
        30_000,
        Range.atLeast(1000),
        "How long after a crash JetStream delivers messages again. It is set when a consumer is created.");
    group.add(
        BUFFER_BYTES,
        ConfigDef.Type.LONG,
        64L << 20,
        Range.atLeast(1 << 20),
        "The memory for unconfirmed messages. When it is full, those of Core NATS are dropped and counted.");
    group.file(MAPPER, "A mapper.json, which makes columns of the fields of JSON payloads.");
    group.add(
        PLUGINS, ConfigDef.Type.STRING, "plugins", null, "The folder of the mapper's scripts.");
  }

  private static void defineSubject(SettingGroup group) {
    group.add(
        NAME,
        ConfigDef.Type.STRING,
        NO_DEFAULT_VALUE,
        matches(
            SubjectConfig.NAME,
            "Join words without spaces by single dots. A > may only come last."),
        "The subject, with or without wildcards.");
    group.add(
        QUEUE,
        ConfigDef.Type.STRING,
        "",
        matches(Pattern.compile("\\S*"), "Leave out the spaces."),
        "A queue group, whose members share the messages.");
    group.add(
        TABLE,
        ConfigDef.Type.STRING,
        NO_DEFAULT_VALUE,
        matches(
            SubjectConfig.TABLE,
            "Write table or database.table, with backticks around a part that holds a dot."),
        "The destination.");
    group.add(
        MODE,
        ConfigDef.Type.STRING,
        "auto",
        CaseInsensitiveValidString.in("auto", "core", "jetstream"),
        "With auto, JetStream is used if a stream covers the subject.");
    group.add(
        CONSUMER,
        ConfigDef.Type.STRING,
        "",
        matches(Pattern.compile("[\\w-]*"), "Use letters, digits, dashes and underscores."),
        "The name of the durable consumer, in place of a derived one.");
    group.add(
        START,
        ConfigDef.Type.STRING,
        "all",
        CaseInsensitiveValidString.in("all", "new"),
        "Which of a stream's messages a new consumer begins with.");
    group.add(
        MAX_SIZE,
        ConfigDef.Type.INT,
        1,
        Range.atLeast(1),
        "In the standalone, messages are held back until this many have come.");
    group.add(
        MAX_WAIT,
        ConfigDef.Type.LONG,
        1000L,
        Range.atLeast(1),
        "The longest that they are held back.");
  }

  private static Validator matches(Pattern pattern, String fix) {
    return (key, value) -> {
      if (value instanceof String text && !pattern.matcher(text).matches()) {
        throw new ConfigException(key, value, fix);
      }
    };
  }

  private static void checkServers(String key, @Nullable Object value) {
    if (value instanceof Password servers) {
      List<String> urls = split(servers.value());
      if (urls.isEmpty() || !urls.stream().allMatch(SERVER.asMatchPredicate())) {
        throw new ConfigException(
            key, value, "Write nats://host:4222, and join several by commas.");
      }
    }
  }

  private static void checkAliases(String key, @Nullable Object value) {
    if (value instanceof List<?> aliases
        && (aliases.isEmpty()
            || aliases.contains("")
            || aliases.stream().distinct().count() < aliases.size())) {
      throw new ConfigException(key, value, "List at least one alias, and each once.");
    }
  }

  private static List<String> split(String list) {
    return Arrays.stream(list.split(",", -1))
        .map(String::strip)
        .filter(item -> !item.isEmpty())
        .toList();
  }

  /** They may hold a login. */
  List<String> servers() {
    return split(getPassword(SERVERS).value());
  }

  Optional<String> text(String key) {
    Object value = get(key);
    return Optional.ofNullable(value instanceof Password secret ? secret.value() : (String) value)
        .filter(text -> !text.isEmpty());
  }

  Duration millis(String key) {
    return Duration.ofMillis(((Number) get(key)).longValue());
  }

  List<SubjectConfig> subjects() {
    return getList(SUBJECTS).stream().map(alias -> subject(prefix(alias))).toList();
  }

  private SubjectConfig subject(String prefix) {
    String name = getString(prefix + NAME);
    String table = getString(prefix + TABLE);
    Optional<String> queue = text(prefix + QUEUE);
    return new SubjectConfig(
        name,
        queue.orElse(null),
        table,
        SubjectConfig.Mode.valueOf(getString(prefix + MODE).toUpperCase(Locale.ROOT)),
        text(prefix + CONSUMER).orElseGet(() -> consumerName(name, queue, table)),
        getString(prefix + START).equalsIgnoreCase("all"),
        getInt(prefix + MAX_SIZE),
        millis(prefix + MAX_WAIT));
  }

  /**
   * Subscribers that would share messages in Core NATS get the same name, and others do not. The
   * server stores the position under it, so the derivation must never change.
   */
  private String consumerName(String subject, Optional<String> queue, String table) {
    String client = getString(CLIENT_NAME);
    String identity =
        subject + " " + queue.orElse(originals().get("name") + " " + client + " " + table);
    return "walhouse_%s_%.8s"
        .formatted(
            queue.orElse(client).replaceAll("[^\\w-]", "_"),
            UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)));
  }
}
