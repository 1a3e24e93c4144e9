package debugmcp;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.StringReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.event.ExceptionEvent;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.request.ExceptionRequest;
import java.util.ArrayList;
import java.util.List;

/** Which exceptions are worth a stop, and what they say. */
final class Failures {
  // Each caught exception is looked at, in case it only meets a `finally`. That takes a round trip.
  private static final int MAX_PASSED_OVER = 1000;
  private static final int MAX_CAUSES = 8;
  private static final int MAX_MESSAGE = 4000;

  static final class Wishes {
    List<String> filters = List.of();
    List<String> types = List.of();
    boolean tests;
  }

  final JUnit junit;
  private final Program program;
  private final Wishes wishes;
  private final Unwinding unwinding;
  private long passedOver;
  private ExceptionRequest request;
  private Method traced;
  private ObjectReference shown;
  private JUnit.Test test;

  Failures(Program program) {
    this.program = program;
    wishes = program.session.wishes;
    junit = new JUnit(program);
    unwinding = new Unwinding(program.vm);
  }

  void start() {
    if (wishes.tests) junit.start();
    arm();
  }

  void arm() {
    if (request != null) program.vm.eventRequestManager().deleteEventRequest(request);
    boolean caught =
        wishes.tests || wishes.filters.contains("caught") || passedOver < MAX_PASSED_OVER;
    request =
        wishes.filters.isEmpty()
            ? null
            : Program.enabled(
                program.vm.eventRequestManager().createExceptionRequest(null, caught, true));
  }

  /** For a trace, which wants just the exceptions that reach its method. */
  void narrowTo(Scope scope) throws Exception {
    traced = scope == null ? null : scope.frame().location().method();
  }

  boolean isWanted(LocatableEvent event) throws Exception {
    if (wishes.filters.isEmpty()) return false;
    if (!(event instanceof ExceptionEvent thrown)) {
      JUnit.Report report = junit.reported(event.thread());
      return report != null && take(report.exception(), report.test());
    }
    ObjectReference exception = thrown.exception();
    Location handler = thrown.catchLocation();
    boolean wantsAll = wishes.filters.contains("caught");
    boolean cleansUp =
        handler != null
            && program.session.sources.of(handler) != null
            && unwinding.isCleanUp(handler);
    if (!wantsAll
        && handler != null
        && !cleansUp
        && !(wishes.tests && JUnit.mayBeTheRunners(handler))) {
      if (++passedOver == MAX_PASSED_OVER) arm();
      return false;
    }
    List<StackFrame> frames = event.thread().frames();
    // It will leave this many frames, at least.
    int left = 0;
    while (left < frames.size() && !catches(frames.get(left), handler, left)) left++;
    int reach = cleansUp ? unwinding.depthReached(exception, frames, left) : left;
    JUnit.Test failed = wishes.tests ? junit.failedBy(exception, frames, reach) : null;
    if (failed != null) return take(exception, failed);
    boolean isUncaught = handler == null || reach == frames.size();
    boolean isWanted =
        isUncaught && !exception.equals(shown) && !hasOwn(frames.subList(reach, frames.size()));
    if (!isWanted && ++passedOver == MAX_PASSED_OVER) arm();
    List<StackFrame> reached = frames.subList(0, Math.min(left + 1, frames.size()));
    if (traced != null)
      isWanted |= reached.stream().anyMatch(frame -> frame.location().method().equals(traced));
    else if (wantsAll)
      isWanted |= !exception.equals(shown) && (!program.session.justMyCode || hasOwn(reached));
    return isWanted && take(exception, null);
  }

  /**
   * The JVM's search for a handler passes over native code and class loading, which may catch it.
   */
  private static boolean catches(StackFrame frame, Location handler, int depth) {
    Method method = frame.location().method();
    return (handler != null && method.equals(handler.method()))
        || (depth > 0 && method.isNative())
        || (method.name().equals("loadClass")
            && method.declaringType().name().equals("java.lang.ClassLoader"));
  }

  private boolean hasOwn(List<StackFrame> frames) {
    return frames.stream().anyMatch(frame -> program.session.sources.of(frame.location()) != null);
  }

  private boolean take(ObjectReference exception, JUnit.Test failed) {
    boolean isOfType = wishes.types.isEmpty();
    for (String name : isOfType ? List.<String>of() : Mirrors.ancestry(exception.type())) {
      for (String wanted : wishes.types)
        isOfType |= ("." + name).replace('$', '.').endsWith("." + wanted.replace('$', '.'));
    }
    if (isOfType) {
      shown = exception;
      test = failed;
    }
    return isOfType;
  }

  Json info() throws Exception {
    ThreadReference thread = program.current;
    if (shown == null || thread == null) throw new Refusal("It did not stop at an exception.");
    // Code cannot run at the end of the stack.
    Invoker invoker =
        shown.type().name().equals("java.lang.StackOverflowError") ? null : program.invoker;
    List<String> causes = new ArrayList<>();
    String origin = origin(invoker, thread, shown);
    if (origin != null && !isOnTheStack(thread, origin))
      causes.add("the same, first thrown at " + origin);
    ObjectReference effect = shown;
    while (causes.size() < MAX_CAUSES
        && Mirrors.field(effect, "cause") instanceof ObjectReference cause
        && !cause.equals(effect)) {
      String place = origin(invoker, thread, cause);
      causes.add(describe(invoker, thread, cause) + (place == null ? "" : " (" + place + ")"));
      effect = cause;
    }
    Json details =
        Json.of(
            "typeName",
            Mirrors.shortName(shown.type().name()),
            "message",
            message(invoker, thread, shown));
    Json info =
        Json.of(
            "exceptionId",
            shown.type().name(),
            "breakMode",
            "always",
            "details",
            details,
            "causes",
            causes);
    return test == null ? info : info.put("test", test.name()).put("suite", test.suite());
  }

  static String describe(Invoker invoker, ThreadReference thread, ObjectReference exception) {
    String message = message(invoker, thread, exception);
    return Mirrors.shortName(exception.type().name()) + (message.isEmpty() ? "" : ": " + message);
  }

  /** Many exceptions make their message only when they are asked. */
  private static String message(
      Invoker invoker, ThreadReference thread, ObjectReference exception) {
    Value message = Mirrors.field(exception, "detailMessage");
    if (invoker != null)
      message = invoker.tryCall(thread, exception, "getMessage", "()Ljava/lang/String;", message);
    return message instanceof StringReference text
        ? Mirrors.substring(text, 0, Math.min(Mirrors.length(text), MAX_MESSAGE))
        : "";
  }

  /** The innermost line of the user's in its stack trace. */
  private String origin(Invoker invoker, ThreadReference thread, ObjectReference exception) {
    if (invoker == null
        || !(invoker.tryCall(
                thread, exception, "getStackTrace", "()[Ljava/lang/StackTraceElement;", null)
            instanceof ArrayReference trace)) return null;
    for (Value element : Containers.slice(trace, 0, Math.min(trace.length(), 50))) {
      for (ReferenceType type :
          program.vm.classesByName(Mirrors.string(element, "declaringClass"))) {
        if (program.session.sources.of(type) != null)
          return Mirrors.string(element, "fileName") + ":" + Mirrors.number(element, "lineNumber");
      }
    }
    return null;
  }

  private boolean isOnTheStack(ThreadReference thread, String origin) throws Exception {
    int depth = program.threads.firstOwn(thread);
    Location place = depth < 0 ? null : thread.frame(depth).location();
    return place != null && origin.equals(place.sourceName() + ":" + place.lineNumber("Java"));
  }
}
