package io.walhouse.it.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.Browser;
import io.walhouse.testkit.Waits;
import java.nio.file.Path;
import java.util.List;

/** The status page in a real browser. It leaves screenshots in {@code target/screenshots}. */
record StatusPage(Browser browser) {
  /** The least contrast of any badge, heading or soft text with its background, as in WCAG. */
  private static final String LEAST_CONTRAST =
      """
      const canvas = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
      const rgba = (colour) => {
        canvas.clearRect(0, 0, 1, 1);
        canvas.fillStyle = colour;
        canvas.fillRect(0, 0, 1, 1);
        return [...canvas.getImageData(0, 0, 1, 1).data];
      };
      const linear = (byte) => (byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
      const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
      const behind = (node) => {
        const colour = rgba(getComputedStyle(node).backgroundColor);
        return colour[3] ? colour : behind(node.parentElement);
      };
      return Math.min(...[...document.querySelectorAll('span[data-tone], h2, .soft')].map((node) => {
        const ratio = light(rgba(getComputedStyle(node).color)) / light(behind(node));
        return Math.max(ratio, 1 / ratio);
      }));
      """;

  /** Waits until an element has all the texts, and returns its text. */
  String await(String selector, String... texts) {
    Waits.await(selector).untilAsserted(() -> assertThat(browser.text(selector)).contains(texts));
    return browser.text(selector);
  }

  void awaitGone(String selector) {
    Waits.await(selector).untilAsserted(() -> assertThat(browser.text(selector)).isEmpty());
  }

  /** The texts of all matches, each on one line. */
  List<String> texts(String selector) {
    return browser
        .script(
            "return [...document.querySelectorAll(arguments[0])].map((node) => node.innerText)",
            selector)
        .valueStream()
        .map(text -> text.asText().strip().replaceAll("\\s+", " "))
        .toList();
  }

  void look(String name, int width, boolean dark) {
    browser.emulate(width, dark);
    browser.screenshot(Path.of("target/screenshots", name + ".png"));
    assertThat(browser.script("return document.documentElement.scrollWidth").asInt())
        .as("the width of " + name)
        .isLessThanOrEqualTo(width);
    assertThat(browser.script(LEAST_CONTRAST).asDouble())
        .as("the contrast of " + name)
        .isGreaterThanOrEqualTo(4.5);
  }
}
