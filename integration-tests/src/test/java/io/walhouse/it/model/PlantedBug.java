package io.walhouse.it.model;

import com.sun.jdi.LocalVariable;
import com.sun.jdi.LongValue;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;

/** A mistake to plant in the running product, to show that the model notices it. */
enum PlantedBug {
  NONE {
    @Override
    void plant(Debugger debugger) {}
  },

  /** Within a transaction, earlier changes outrank later ones. */
  VERSIONS {
    @Override
    void plant(Debugger debugger) {
      debugger.onEntry("contract.RowVersion.of", PlantedBug::reverseOrdinal);
    }
  },

  /** An offset is stored once the sink has taken its rows, not once ClickHouse has. */
  OFFSETS {
    @Override
    void plant(Debugger debugger) {
      debugger.onEntry(
          "standalone.embedded.SinkDriver.confirmed",
          thread -> thread.forceEarlyReturn(thread.virtualMachine().mirrorOf(Long.MAX_VALUE)));
    }
  };

  abstract void plant(Debugger debugger);

  private static void reverseOrdinal(ThreadReference thread) throws Exception {
    StackFrame frame = thread.frame(0);
    LocalVariable variable = frame.visibleVariableByName("ordinal");
    long ordinal = ((LongValue) frame.getValue(variable)).value();
    if (ordinal > 0) {
      frame.setValue(variable, thread.virtualMachine().mirrorOf(Integer.MAX_VALUE - ordinal));
    }
  }
}
