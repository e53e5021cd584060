package io.walhouse.testkit;

import com.sun.jna.NativeLibrary;
import com.sun.jna.StringArray;
import java.util.Arrays;

/** Runs ClickHouse's command line from its library. Arguments: the library, then that line. */
final class ClickHouseMain {
  private ClickHouseMain() {}

  public static void main(String[] arguments) {
    NativeLibrary library = NativeLibrary.getInstance(arguments[0]);
    String[] line = Arrays.copyOfRange(arguments, 1, arguments.length);
    // The JVM needs SIGSEGV for itself.
    library.getFunction("chdb_set_signal_handlers_enabled").invokeVoid(new Object[] {0});
    var result =
        library
            .getFunction("chdb_query_cmdline")
            .invokePointer(new Object[] {line.length, new StringArray(line)});
    System.err.println(
        library.getFunction("chdb_result_error").invokeString(new Object[] {result}, false));
    // An orderly exit aborts inside the library.
    Runtime.getRuntime().halt(1);
  }
}
