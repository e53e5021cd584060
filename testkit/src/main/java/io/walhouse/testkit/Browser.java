package io.walhouse.testkit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/**
 * Headless Chromium, driven over WebDriver: the one on the PATH if it has a driver, or else
 * Debian's.
 */
public final class Browser implements AutoCloseable {
  private static final String INSTALLED =
      "ln -s \"$(command -v chromium)\" browser; exec chromedriver --port=$1";

  // Chromium reads its data files from its own folder, so chromium-common is unpacked with it.
  private static final String[] PACKAGES = {
    "chromium", "chromium-common", "chromium-driver", "fonts-dejavu-core"
  };

  // Unpacked packages find neither their libraries nor their fonts by themselves.
  private static final String UNPACKED =
      """
      for lib in "$2"/usr/lib/*-linux-gnu "$2"/usr/lib/*-linux-gnu/*/ "$2"/lib/*-linux-gnu "$2"/usr/lib/chromium; do
        export LD_LIBRARY_PATH="$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
      done
      echo "<fontconfig><dir>$2/usr/share/fonts</dir><cachedir>$PWD/fonts</cachedir></fontconfig>" > fonts.conf
      export FONTCONFIG_FILE="$PWD/fonts.conf"
      printf '#!/bin/sh\\nexec "%s" "$@"\\n' "$2/usr/lib/chromium/chromium" > browser
      chmod +x browser
      exec "$2/usr/bin/chromedriver" --port=$1
      """;

  private static final String FLAGS =
      "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
          + " --disable-component-update --disable-sync --disable-dev-shm-usage"
          // Its debugging pipe closes with the driver, which ends the browser too.
          + " --remote-debugging-pipe";

  private final ScratchDirectory scratch = new ScratchDirectory("browser");
  private final ChildProcess driver;
  private final ConnectRest rest;
  private final String session;

  public Browser() {
    String port = Integer.toString(Ports.free());
    boolean installed = Shell.has("chromium") && Shell.has("chromedriver");
    String root = installed ? "" : Installer.debian(PACKAGES).toString();
    var builder =
        new ProcessBuilder("sh", "-ec", installed ? INSTALLED : UNPACKED, "sh", port, root);
    builder.environment().put("HOME", scratch.path().toString());
    builder.environment().put("TMPDIR", scratch.path().toString());
    driver = new ChildProcess(builder.directory(scratch.path().toFile()));
    driver.awaitOutput("started successfully");
    rest = new ConnectRest("http://" + Ports.HOST + ":" + port);
    var flags = new ArrayList<>(List.of(FLAGS.split(" ", -1)));
    if (Shell.IS_ROOT) {
      flags.add("--no-sandbox");
    }
    var wanted =
        Map.of(
            "goog:chromeOptions",
            Map.of("binary", scratch.path().resolve("browser").toString(), "args", flags),
            "goog:loggingPrefs",
            Map.of("browser", "WARNING"));
    JsonNode created = post("/session", Map.of("capabilities", Map.of("alwaysMatch", wanted)));
    session = "/session/" + created.path("sessionId").asText();
  }

  public void open(String url) {
    post(session + "/url", Map.of("url", url));
  }

  /** Runs the body of a function, and returns its result. */
  public JsonNode script(String body, String... arguments) {
    return post(session + "/execute/sync", Map.of("script", body, "args", arguments));
  }

  /** The text of the first match of a CSS selector. Empty unless it is visible. */
  public String text(String selector) {
    return script(
            "const node = document.querySelector(arguments[0]);"
                + " return node?.checkVisibility() ? node.innerText : ''",
            selector)
        .asText();
  }

  public void click(String selector) {
    post(element(selector) + "/click", Map.of());
  }

  public void type(String selector, String text) {
    post(element(selector) + "/value", Map.of("text", text));
  }

  /** Sets the window's width and colour scheme, and makes it as high as the page. */
  public void emulate(int width, boolean dark) {
    var scheme = Map.of("name", "prefers-color-scheme", "value", dark ? "dark" : "light");
    devTools("Emulation.setEmulatedMedia", Map.of("features", List.of(scheme)));
    resize(width, 600);
    resize(width, script("return document.documentElement.scrollHeight").asInt());
  }

  public void screenshot(Path file) {
    byte[] png =
        Base64.getDecoder().decode(rest.get(session + "/screenshot").path("value").asText());
    Unchecked.run(
        () -> {
          Files.createDirectories(file.toAbsolutePath().getParent());
          Files.write(file, png);
        });
  }

  /** The console's messages since the last call: script errors, CSP refusals, failed requests. */
  public List<String> console() {
    return post(session + "/se/log", Map.of("type", "browser")).findValuesAsText("message");
  }

  private void resize(int width, int height) {
    devTools(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  private void devTools(String command, Map<String, ?> parameters) {
    post(session + "/goog/cdp/execute", Map.of("cmd", command, "params", parameters));
  }

  private String element(String selector) {
    JsonNode found = post(session + "/element", Map.of("using", "css selector", "value", selector));
    return session + "/element/" + found.elements().next().asText();
  }

  private JsonNode post(String path, Map<String, ?> body) {
    var response = rest.send("POST", path, new ObjectMapper().valueToTree(body).toString());
    if (response.status() != 200) {
      throw new IllegalStateException(
          "The browser answered " + response.body() + "\n" + driver.output());
    }
    return response.body().path("value");
  }

  @Override
  public void close() {
    driver.close();
    scratch.close();
  }
}
