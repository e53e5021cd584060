package io.walhouse.transforms;

import static java.util.Objects.requireNonNull;

import io.walhouse.transforms.script.RoutedRow;
import io.walhouse.transforms.script.RowChange;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Stream;

/**
 * A user's method. Its class is initialised only by the first call, so a mapper file cannot run
 * code that was not written as a script.
 *
 * @param digest of its class file and of all else in the folder's jars, which it may call or read
 */
record Script(Method method, String digest, MapperLocation location) {
  private static final String RESULT = List.class.getName() + "<" + RoutedRow.class.getName() + ">";

  static Script find(
      ScriptClasses plugins, String module, String function, MapperLocation location) {
    try {
      Class<?> type = plugins.load(module);
      Method method =
          Stream.of(type.getMethods())
              .filter(candidate -> candidate.getName().equals(function) && isScript(candidate))
              .findAny()
              .orElseThrow(
                  () ->
                      location.problem(
                          module + " has no script named " + function,
                          "In a public class, declare: public static List<RoutedRow> %s(RowChange change)."
                              .formatted(function)));
      String file = module.replace('.', '/') + ".class";
      try (InputStream code = type.getResourceAsStream("/" + file)) {
        return new Script(
            method,
            StableHash.of(requireNonNull(code).readAllBytes()) + plugins.digestBeside(file),
            location);
      }
    } catch (ClassNotFoundException e) {
      throw location.problem(
          "no jar in " + plugins.folder() + " holds the class " + module,
          "Put the script's jar there, or correct plugins.dir or the class's full name.");
    } catch (IOException | LinkageError e) {
      throw location.problem(
          "the class " + module + " cannot be loaded",
          "Compile it for this Java release, and put the jars it needs in "
              + plugins.folder()
              + ".",
          e);
    }
  }

  private static boolean isScript(Method method) {
    return Modifier.isPublic(method.getDeclaringClass().getModifiers())
        && Modifier.isStatic(method.getModifiers())
        && List.of(method.getParameterTypes()).equals(List.of(RowChange.class))
        && method.getGenericReturnType().getTypeName().equals(RESULT);
  }

  String name() {
    return method.getDeclaringClass().getName() + "." + method.getName();
  }

  List<RoutedRow> run(RowChange change) {
    try {
      List<?> rows = (List<?>) method.invoke(null, change);
      if (rows == null || !rows.stream().allMatch(RoutedRow.class::isInstance)) {
        throw location.problem(
            name() + " returned null, or a list with a null", "Return List.of() for no rows.");
      }
      return rows.stream().map(RoutedRow.class::cast).toList();
    } catch (ReflectiveOperationException | LinkageError e) {
      boolean wrapped =
          e instanceof InvocationTargetException || e instanceof ExceptionInInitializerError;
      throw location.problem(
          name() + " failed on a change (" + change.op() + ") of " + change.table(),
          "Fix the script and restart. A delete may hold only the key.",
          wrapped ? requireNonNull(e.getCause()) : e);
    }
  }
}
