package io.walhouse.transforms;

import io.walhouse.contract.config.UserJson;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * For a host that reloads mapper files. It pins each file's content in the settings, so that all
 * parts of a pipeline use one version.
 */
public final class MapperFiles {
  /** The JSON to use in place of what the file holds by now. */
  static final String CONTENT = "mapper.file.content";

  private MapperFiles() {}

  /**
   * A connector's settings with the present content of each mapper file. Throws if one is not JSON.
   */
  public static Map<String, String> pinned(Map<String, String> settings) {
    Map<String, String> pinned = new HashMap<>(settings);
    files(settings)
        .forEach((prefix, file) -> pinned.put(prefix + CONTENT, UserJson.read(file).toString()));
    return pinned;
  }

  /** The files of a connector's {@link ApplyMapper} transforms, by the prefix of their settings. */
  public static Map<String, Path> files(Map<String, String> settings) {
    Map<String, Path> files = new TreeMap<>();
    settings.forEach(
        (key, value) -> {
          if (key.startsWith("transforms.")
              && key.endsWith("." + MapperConfig.FILE)
              && !value.isBlank()) {
            files.put(
                key.substring(0, key.length() - MapperConfig.FILE.length()),
                Path.of(value.strip()));
          }
        });
    return files;
  }
}
