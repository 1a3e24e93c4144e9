package debugmcp;

import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.InternalException;
import com.sun.jdi.InvalidStackFrameException;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.NativeMethodException;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.event.MethodExitEvent;
import com.sun.jdi.event.StepEvent;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import com.sun.jdi.request.MethodExitRequest;
import com.sun.jdi.request.StepRequest;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A step that passes over libraries, and what the method that it left returned. */
final class Stepper {
  record Result(String method, Value value) {}

  private final Program program;
  private final List<EventRequest> requests = new ArrayList<>();
  private final Set<String> libraries = new LinkedHashSet<>();
  private ThreadReference thread;
  private int kind;
  private int height;
  private StepRequest step;
  private BreakpointRequest entry;
  Result result;

  Stepper(Program program) {
    this.program = program;
  }

  void begin(ThreadReference thread, String command) throws Exception {
    this.thread = thread;
    height = thread.frameCount();
    if (height == 0) throw new Refusal("This thread is in no Java method.");
    kind =
        command.equals("next")
            ? StepRequest.STEP_OVER
            : command.equals("stepIn") ? StepRequest.STEP_INTO : StepRequest.STEP_OUT;
    Location origin = thread.frame(0).location();
    boolean isOld = program.oldCalls.has(thread, 0);
    if (isOld && kind == StepRequest.STEP_OVER)
      throw new Refusal(
          Scope.REPLACED + ", so it has no lines. Step into or out, continue, or restart.");
    libraries.clear();
    if (skipsLibraries() || program.session.entersLibraries)
      libraries.addAll(List.of("java.*", "jdk.*", "sun.*"));
    // Hearing of every method's exit is slow, so that waits until this call is about to return.
    if (!isOld) Bytecode.returns(origin.method()).forEach(this::breakAt);
    request(kind);
  }

  /** Why a call cannot start again, or null. The JVM would pop some frames before it refused. */
  static String obstacle(ThreadReference thread, int depth)
      throws IncompatibleThreadStateException {
    if (depth + 1 == thread.frameCount()) return "it is its thread's first method";
    boolean meetsNative =
        thread.frames(0, depth + 2).stream()
            .anyMatch(frame -> frame.location().method().isNative());
    return meetsNative ? "native code called it, or runs within it" : null;
  }

  void reenter(Scope scope) throws Exception {
    String obstacle = obstacle(scope.thread(), scope.depth());
    if (obstacle != null) throw new Refusal(obstacle);
    thread = scope.thread();
    Method method = program.hotSwap.latest(scope.frame().location().method());
    try {
      thread.popFrames(scope.frame());
    } catch (NativeMethodException
        | InvalidStackFrameException
        | InternalException
        | IncompatibleThreadStateException impossible) {
      throw new Refusal("the JVM cannot re-enter a method in this thread's present state");
    }
    program.failures.junit.forgive(thread);
    if (method != null) entry = breakAt(Bytecode.start(method));
    else {
      kind = StepRequest.STEP_INTO;
      request(kind);
    }
  }

  boolean owns(Event event) {
    return event.request().getProperty(Stepper.class) != null;
  }

  boolean isOver(LocatableEvent event) throws Exception {
    if (!requests.contains(event.request())) return false; // of a step that another stop ended
    if (event.request() == entry) return true;
    if (event instanceof MethodExitEvent exit) {
      result = new Result(exit.method().name(), exit.returnValue());
      event.request().disable();
    } else if (event instanceof BreakpointEvent && thread.frameCount() == height) {
      MethodExitRequest request = manager().createMethodExitRequest();
      request.addThreadFilter(thread);
      add(request);
    }
    if (!(event instanceof StepEvent)) return false;
    Location place = event.location();
    boolean isOld = program.oldCalls.has(thread, 0);
    if (isOld && thread.frameCount() < height) return true;
    boolean isGlue = isOld || place.lineNumber() < 0 || place.method().isBridge();
    boolean isLibrary = program.session.sources.of(place) == null;
    boolean isDeeper = thread.frameCount() > height;
    if (!isGlue
        && !(isLibrary && (skipsLibraries() || (isDeeper && program.session.entersLibraries))))
      return true;
    if (!isDeeper && program.threads.firstOwn(thread) < 0) {
      if (program.session.entersLibraries) return true;
      cancel(); // nothing of the user's is left to come back to
    } else if (kind == StepRequest.STEP_INTO) {
      // It may call the user's code back.
      if (isLibrary && !isGlue) libraries.add(place.declaringType().name());
      request(kind);
    } else {
      request(StepRequest.STEP_OUT);
    }
    return false;
  }

  /** A thread can have only one step request. */
  void cancel() {
    manager().deleteEventRequests(requests);
    requests.clear();
    step = null;
  }

  void forgetResult() {
    result = null;
  }

  private boolean skipsLibraries() {
    return program.session.justMyCode && !program.session.entersLibraries;
  }

  private void request(int depth) {
    if (step != null) {
      requests.remove(step);
      manager().deleteEventRequest(step);
    }
    program.watchpoints.cancelStep(thread);
    step = manager().createStepRequest(thread, StepRequest.STEP_LINE, depth);
    if (depth == StepRequest.STEP_INTO) libraries.forEach(step::addClassExclusionFilter);
    add(step);
  }

  /** A watchpoint needs the thread's one step request for a moment. Gives whether this had it. */
  boolean yieldTo(ThreadReference writer) {
    boolean isStepping = step != null && writer.equals(thread);
    if (isStepping) cancel();
    return isStepping;
  }

  private BreakpointRequest breakAt(Location location) {
    BreakpointRequest request = manager().createBreakpointRequest(location);
    request.addThreadFilter(thread);
    add(request);
    return request;
  }

  private void add(EventRequest request) {
    request.putProperty(Stepper.class, this);
    requests.add(Program.enabled(request));
  }

  private EventRequestManager manager() {
    return program.vm.eventRequestManager();
  }
}
