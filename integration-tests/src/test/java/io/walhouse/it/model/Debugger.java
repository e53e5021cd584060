package io.walhouse.it.model;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.Method;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.VMDisconnectedException;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Steps into a JVM through the JDK's debugger interface, so the product needs no test hooks. */
final class Debugger {
  private final VirtualMachine vm;
  private final CompletableFuture<Void> failure = new CompletableFuture<>();

  /** What to do while a thread stands at the entry of a method. */
  interface Visit {
    void at(ThreadReference thread) throws Exception;
  }

  private Debugger(VirtualMachine vm) {
    this.vm = vm;
  }

  /** The launcher starts a JVM with the flag that it is given. That JVM waits for {@link #go}. */
  static Debugger attach(Consumer<String> launcher) {
    ListeningConnector connector =
        Bootstrap.virtualMachineManager().listeningConnectors().stream()
            .filter(candidate -> candidate.transport().name().equals("dt_socket"))
            .findFirst()
            .orElseThrow();
    Map<String, Connector.Argument> arguments = connector.defaultArguments();
    int port = Ports.free();
    arguments.get("localAddress").setValue(Ports.HOST);
    arguments.get("port").setValue(String.valueOf(port));
    arguments.get("timeout").setValue(String.valueOf(Waits.PATIENCE.toMillis()));
    return Unchecked.get(
        () -> {
          connector.startListening(arguments);
          try {
            launcher.accept(
                "-agentlib:jdwp=transport=dt_socket,address=" + Ports.HOST + ":" + port);
            return new Debugger(connector.accept(arguments));
          } finally {
            connector.stopListening(arguments);
          }
        });
  }

  /** The flag for a JVM that runs at once, and lets {@link #attach(int)} in later. */
  static String flagFor(int port) {
    return "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address="
        + Ports.HOST
        + ":"
        + port;
  }

  static Debugger attach(int port) {
    AttachingConnector connector =
        Bootstrap.virtualMachineManager().attachingConnectors().stream()
            .filter(candidate -> candidate.transport().name().equals("dt_socket"))
            .findFirst()
            .orElseThrow();
    Map<String, Connector.Argument> arguments = connector.defaultArguments();
    arguments.get("hostname").setValue(Ports.HOST);
    arguments.get("port").setValue(String.valueOf(port));
    return new Debugger(Unchecked.get(() -> connector.attach(arguments)));
  }

  /** Visits each entry of the method and of its overloads, also if its class is loaded later. */
  synchronized void onEntry(ProductMethod method, Visit visit) {
    String type = method.className();
    Consumer<ReferenceType> arm = loaded -> breakAt(loaded, method.name(), visit);
    ClassPrepareRequest request = vm.eventRequestManager().createClassPrepareRequest();
    request.addClassFilter(type);
    request.putProperty(Consumer.class, arm);
    request.enable();
    vm.classesByName(type).stream().filter(ReferenceType::isPrepared).forEach(arm);
  }

  private void breakAt(ReferenceType type, String name, Visit visit) {
    List<Method> methods = type.methodsByName(name);
    if (methods.isEmpty()) {
      throw new IllegalStateException(type.name() + " has no method " + name);
    }
    for (Method method : methods) {
      BreakpointRequest request =
          vm.eventRequestManager().createBreakpointRequest(method.location());
      request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
      request.putProperty(Visit.class, visit);
      request.enable();
    }
  }

  /** Ends the visits, which slow the product down. */
  synchronized void forget(ProductMethod method) {
    EventRequestManager requests = vm.eventRequestManager();
    requests.breakpointRequests().stream()
        .filter(request -> request.location().declaringType().name().equals(method.className()))
        .filter(request -> request.location().method().name().equals(method.name()))
        .forEach(EventRequest::disable);
  }

  void go() {
    var thread = new Thread(this::serve, "debugger");
    thread.setDaemon(true);
    thread.start();
  }

  /** Throws what has gone wrong in a visit. */
  void check() {
    failure.getNow(null);
  }

  private void serve() {
    try {
      while (true) {
        EventSet events = vm.eventQueue().remove();
        for (Event event : events) {
          handle(event);
        }
        events.resume();
      }
    } catch (VMDisconnectedException killed) {
      // Each of these JVMs ends by being killed.
    } catch (Exception e) {
      failure.completeExceptionally(e);
    }
  }

  @SuppressWarnings("unchecked")
  private synchronized void handle(Event event) throws Exception {
    if (event instanceof ClassPrepareEvent loaded) {
      ((Consumer<ReferenceType>) event.request().getProperty(Consumer.class))
          .accept(loaded.referenceType());
    } else if (event instanceof BreakpointEvent entry) {
      ((Visit) event.request().getProperty(Visit.class)).at(entry.thread());
    }
  }
}
