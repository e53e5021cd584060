package io.walhouse.standalone.logging;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.standalone.config.Environment;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One line for each event. Libraries whose failures Walhouse reports itself stay silent. */
public final class Logging extends ContextAwareBase implements Configurator {
  private static volatile boolean json;
  private static volatile Level level = Level.INFO;
  private static volatile boolean configured;

  /** Applies LOG_FORMAT and LOG_LEVEL. */
  public static void adjust(Environment environment) {
    json = choice(environment, "LOG_FORMAT", List.of("text", "json")).equals("json");
    setLevel(Level.toLevel(choice(environment, "LOG_LEVEL", List.of("info", "warn", "debug"))));
  }

  /**
   * Turns on debug messages, but only Walhouse's own, since the libraries' debug output holds rows
   * and secrets.
   */
  public static void debug() {
    setLevel(Level.DEBUG);
  }

  /** For the end of the process. Only this class's errors are logged from now on. */
  public static void silenceAllBut(Class<?> speaker) {
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    context.getLogger(speaker).setLevel(Level.ERROR);
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
    setLevel(Level.OFF);
  }

  public static boolean isJson() {
    return json;
  }

  /** A command that never logs does not pay for starting Logback. */
  private static void setLevel(Level wanted) {
    level = wanted;
    if (configured) {
      ((LoggerContext) LoggerFactory.getILoggerFactory()).getLogger("io.walhouse").setLevel(wanted);
    }
  }

  /** The first choice is the default. */
  private static String choice(Environment environment, String name, List<String> choices) {
    String given = environment.get(name).orElse(choices.get(0)).strip().toLowerCase(Locale.ROOT);
    if (!choices.contains(given)) {
      throw new ActionableException(
          name + " is " + given + ".", "Set it to one of " + String.join(", ", choices) + ".");
    }
    return given;
  }

  @Override
  public ExecutionStatus configure(LoggerContext context) {
    LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
    encoder.setContext(context);
    encoder.setCharset(UTF_8);
    encoder.setLayout(new Line());
    encoder.start();
    ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
    console.setContext(context);
    console.setEncoder(encoder);
    console.setTarget("System.err");
    console.start();
    context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
    context.getLogger("io.walhouse").setLevel(level);
    Stream.of("io.debezium.embedded", "org.apache.kafka", "com.clickhouse", "org.apache.hc")
        .forEach(name -> context.getLogger(name).setLevel(Level.OFF));
    configured = true;
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }

  private static final class Line extends LayoutBase<ILoggingEvent> {
    private static final DateTimeFormatter TIME =
        DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS", Locale.ROOT)
            .withZone(ZoneId.systemDefault());

    @Override
    public String doLayout(ILoggingEvent event) {
      if (!json) {
        return String.format(
            "%s %-5s %s%n",
            TIME.format(event.getInstant()), event.getLevel(), event.getFormattedMessage());
      }
      Map<String, String> line = new LinkedHashMap<>();
      line.put("time", event.getInstant().toString());
      line.put("level", event.getLevel().toString());
      line.put("logger", event.getLoggerName());
      line.put("message", event.getFormattedMessage());
      if (event.getThrowableProxy() != null) {
        line.put("trace", ThrowableProxyUtil.asString(event.getThrowableProxy()));
      }
      return Json.write(line) + "\n";
    }
  }
}
