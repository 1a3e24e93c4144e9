package debugmcp;

import com.sun.jdi.ClassObjectReference;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.IntegerValue;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.request.ClassPrepareRequest;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Failures of JUnit 4 and 5 tests, one stop for each.
 *
 * <p>An exception that is about to leave the test's method stops where it is thrown, while the
 * locals live. Any other failure, such as an expected exception that never came, stops where JUnit
 * reports it.
 */
final class JUnit {
  record Test(String suite, String name) {}

  record Report(ObjectReference exception, Test test) {}

  private static final Map<String, String> REPORTERS =
      Map.of(
          "org.junit.runner.notification.RunNotifier",
          "fireTestFailure",
          "org.junit.platform.engine.TestExecutionResult",
          "failed");
  private static final Set<String> CALLERS =
      Set.of(
          "org.junit.runners.model.FrameworkMethod$1.runReflectiveCall",
          "org.junit.platform.commons.util.ReflectionUtils.invokeMethod");
  private static final String DYNAMIC =
      "org.junit.jupiter.engine.descriptor.DynamicTestTestDescriptor";
  private static final List<String> SKIPS =
      List.of(
          "org.opentest4j.TestAbortedException", "org.junit.internal.AssumptionViolatedException");
  private static final Pattern REFLECTION =
      Pattern.compile(
          "(jdk\\.internal\\.reflect|java\\.lang\\.reflect|java\\.lang\\.invoke|sun\\.reflect)\\..*");
  private static final Pattern DESCRIPTION = Pattern.compile("(?s)(.*)\\((.*)\\)");

  private final Program program;
  private final Set<Test> failed = new HashSet<>();

  JUnit(Program program) {
    this.program = program;
  }

  void start() {
    for (String name : REPORTERS.keySet()) {
      ClassPrepareRequest request = program.vm.eventRequestManager().createClassPrepareRequest();
      request.addClassFilter(name);
      Program.enabled(request);
    }
  }

  void onLoad(ReferenceType type) {
    if (!program.session.wishes.tests || !REPORTERS.containsKey(type.name())) return;
    for (Method method : type.methodsByName(REPORTERS.get(type.name()))) {
      Program.enabled(program.vm.eventRequestManager().createBreakpointRequest(method.location()));
    }
  }

  /** A quick test, since a framework may throw and catch thousands. */
  static boolean mayBeTheRunners(Location handler) {
    String type = handler.declaringType().name();
    return type.startsWith("org.junit.") || REFLECTION.matcher(type).matches();
  }

  /** The test that this exception fails, given how many frames it will leave. */
  Test failedBy(ObjectReference exception, List<StackFrame> frames, int left) {
    int caller = left;
    while (caller < frames.size() && REFLECTION.matcher(typeOf(frames.get(caller))).matches())
      caller++;
    // A dynamic test is called without reflection, and its caller catches nothing.
    boolean isDynamic =
        frames.subList(0, Math.min(left + 1, frames.size())).stream()
            .anyMatch(frame -> typeOf(frame).equals(DYNAMIC));
    if (left == 0 || caller == frames.size() || !(isDynamic || isTheRunnersCall(frames, caller)))
      return null;
    // Reflection throws it again in a wrapper, by when the test's frame is gone.
    if (frames.subList(0, left).stream()
        .allMatch(frame -> program.session.sources.of(frame.location()) == null)) return null;
    if (!Collections.disjoint(SKIPS, Mirrors.ancestry(exception.type()))) return null;
    List<StackFrame> outer = frames.subList(caller, frames.size());
    for (StackFrame frame : outer) {
      if (expects(frame, exception)) return null;
    }
    Test test = running(outer);
    return test != null && failed.add(test) ? test : null;
  }

  /** A call of this thread's test starts again, so the test may fail again. */
  void forgive(ThreadReference thread) throws IncompatibleThreadStateException {
    failed.remove(running(thread.frames()));
  }

  Report reported(ThreadReference thread) throws IncompatibleThreadStateException {
    Value argument = thread.frame(0).getArgumentValues().get(0);
    boolean isOld = Mirrors.field(argument, "fThrownException") != null;
    Test test =
        isOld ? described(Mirrors.field(argument, "fDescription")) : running(thread.frames());
    Value exception = isOld ? Mirrors.field(argument, "fThrownException") : argument;
    return test != null && exception instanceof ObjectReference object && failed.add(test)
        ? new Report(object, test)
        : null;
  }

  private static boolean isTheRunnersCall(List<StackFrame> frames, int depth) {
    String method = typeOf(frames.get(depth)) + "." + frames.get(depth).location().method().name();
    return CALLERS.contains(method);
  }

  private static boolean expects(StackFrame frame, ObjectReference exception) {
    return switch (typeOf(frame)) {
      case "org.junit.internal.runners.statements.ExpectException" ->
          !(Mirrors.field(frame.thisObject(), "expected") instanceof ClassObjectReference expected)
              || Mirrors.isA(exception.type(), expected.reflectedType().name());
      // Only the rule can tell whether it matches.
      case "org.junit.rules.ExpectedException$ExpectedExceptionStatement" ->
          !(Mirrors.field(frame.thisObject(), "this$0", "matcherBuilder", "matchers", "size")
                  instanceof IntegerValue size)
              || size.value() > 0;
      default -> false;
    };
  }

  private static Test running(List<StackFrame> frames) {
    for (StackFrame frame : frames) {
      if (typeOf(frame).equals("org.junit.runners.ParentRunner")
          && frame.location().method().name().equals("runLeaf"))
        return described(frame.getArgumentValues().get(1));
      if (typeOf(frame).equals("org.junit.platform.engine.support.hierarchical.NodeTestTask"))
        return identified(
            Mirrors.field(frame.thisObject(), "testDescriptor", "uniqueId", "segments"));
    }
    return null;
  }

  /** JUnit 4 says `method[row](class)`, or just `class`. */
  private static Test described(Value description) {
    String text = Mirrors.string(description, "fDisplayName");
    if (text == null) return null;
    Matcher parts = DESCRIPTION.matcher(text);
    return parts.matches()
        ? new Test(parts.group(2), Mirrors.shortName(parts.group(2)) + "." + parts.group(1))
        : new Test(text, Mirrors.shortName(text));
  }

  /** JUnit 5 has a path: the engine, classes, a method, and rows. */
  private static Test identified(Value segments) {
    Containers.Items items = segments instanceof ObjectReference list ? Containers.of(list) : null;
    if (items == null) return null;
    String suite = "";
    String rest = "";
    for (Containers.Item segment : items.page(0, items.size())) {
      String value = Mirrors.string(segment.value(), "value");
      switch (Mirrors.string(segment.value(), "type")) {
        case "engine", "suite" -> rest = "";
        case "class", "class-template" -> suite = value;
        case "nested-class", "nested-class-template" -> suite += "$" + value;
        default ->
            rest +=
                value.startsWith("#")
                    ? "[" + value.substring(1) + "]"
                    : "." + value.replaceFirst("\\(.*", "");
      }
    }
    return new Test(suite, Mirrors.shortName(suite) + rest);
  }

  private static String typeOf(StackFrame frame) {
    return frame.location().declaringType().name();
  }
}
