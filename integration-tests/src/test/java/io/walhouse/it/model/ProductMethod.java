package io.walhouse.it.model;

import io.walhouse.testkit.WalhouseProcess;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.stream.Stream;

/** A method of the product, named as {@code package.Class.method} below {@code io.walhouse}. */
record ProductMethod(String path) {
  String className() {
    return "io.walhouse." + path.substring(0, path.lastIndexOf('.'));
  }

  String name() {
    return path.substring(path.lastIndexOf('.') + 1);
  }

  boolean isInTheJar() throws IOException {
    URL[] jar = {WalhouseProcess.jar().toUri().toURL()};
    try (var classes = new URLClassLoader(jar, ClassLoader.getPlatformClassLoader())) {
      return Stream.of(classes.loadClass(className()).getDeclaredMethods())
          .anyMatch(method -> method.getName().equals(name()));
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  @Override
  public String toString() {
    return path;
  }
}
