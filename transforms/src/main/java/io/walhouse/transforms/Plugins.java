package io.walhouse.transforms;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The classes that scripts may come from: the jars of a folder, and our own class path. */
final class Plugins {
  private final Path folder;
  private @Nullable ClassLoader loader;

  Plugins(Path folder) {
    this.folder = folder.toAbsolutePath();
  }

  Path folder() {
    return folder;
  }

  /** Runs none of the class's code. */
  Class<?> load(String name) throws ClassNotFoundException, IOException {
    if (loader == null) {
      loader = new URLClassLoader(jars(), Plugins.class.getClassLoader());
    }
    return Class.forName(name, false, loader);
  }

  private URL[] jars() throws IOException {
    List<URL> jars = new ArrayList<>();
    if (Files.isDirectory(folder)) {
      try (Stream<Path> files = Files.list(folder)) {
        for (Path jar : files.filter(file -> file.toString().endsWith(".jar")).sorted().toList()) {
          jars.add(jar.toUri().toURL());
        }
      }
    }
    return jars.toArray(URL[]::new);
  }
}
