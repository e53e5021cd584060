package io.walhouse.transforms;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** The classes that scripts may come from: the jars of a folder, and our own class path. */
final class ScriptClasses {
  private static final Pattern BUILD_NOTES = Pattern.compile("META-INF/(MANIFEST\\.MF|maven/.*)");

  private final Path folder;
  private @Nullable ClassLoader loader;

  ScriptClasses(Path folder) {
    this.folder = folder.toAbsolutePath();
  }

  Path folder() {
    return folder;
  }

  /** Runs none of the class's code. */
  Class<?> load(String name) throws ClassNotFoundException, IOException {
    if (loader == null) {
      loader = new URLClassLoader(urls(), ScriptClasses.class.getClassLoader());
    }
    return Class.forName(name, false, loader);
  }

  /**
   * A hash of the jars' other files; empty if there are none. Building a jar anew leaves it alone.
   */
  String digestBeside(String file) throws IOException {
    StringBuilder contents = new StringBuilder();
    for (Path path : jars()) {
      try (ZipFile jar = new ZipFile(path.toFile())) {
        jar.stream()
            .filter(
                entry ->
                    !entry.isDirectory()
                        && !entry.getName().equals(file)
                        && !BUILD_NOTES.matcher(entry.getName()).matches())
            .map(entry -> entry.getName() + ":" + entry.getCrc() + "\n")
            .sorted()
            .forEach(contents::append);
      }
    }
    return contents.isEmpty() ? "" : StableHash.of(contents.toString().getBytes(UTF_8));
  }

  private URL[] urls() throws IOException {
    List<URL> urls = new ArrayList<>();
    for (Path jar : jars()) {
      urls.add(jar.toUri().toURL());
    }
    return urls.toArray(URL[]::new);
  }

  private List<Path> jars() throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(".jar")).sorted().toList();
    }
  }
}
