package io.walhouse.it.model;

import com.sun.jdi.LocalVariable;
import com.sun.jdi.LongValue;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;

/** A mistake to plant in the running product, to show that the model notices it. */
@SuppressWarnings("ImmutableEnumChecker") // The fields are a string and a static method.
enum PlantedBug {
  /** Within a transaction, earlier changes outrank later ones. */
  VERSIONS("contract.RowVersion.of", PlantedBug::reverseOrdinal),

  /** The standalone stores an offset once the sink has taken its rows, not once ClickHouse has. */
  OFFSETS("standalone.embedded.SinkDriver.confirmed", PlantedBug::confirmEverything);

  final ProductMethod method;

  /** What the debugger does at each entry of the method. */
  final Debugger.Visit mistake;

  PlantedBug(String method, Debugger.Visit mistake) {
    this.method = new ProductMethod(method);
    this.mistake = mistake;
  }

  private static void confirmEverything(ThreadReference thread) throws Exception {
    thread.forceEarlyReturn(thread.virtualMachine().mirrorOf(Long.MAX_VALUE));
  }

  private static void reverseOrdinal(ThreadReference thread) throws Exception {
    StackFrame frame = thread.frame(0);
    LocalVariable variable = frame.visibleVariableByName("ordinal");
    long ordinal = ((LongValue) frame.getValue(variable)).value();
    if (ordinal > 0) {
      frame.setValue(variable, thread.virtualMachine().mirrorOf(Integer.MAX_VALUE - ordinal));
    }
  }
}
