package debugmcp;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.ClassObjectReference;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectCollectedException;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadGroupReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Threads, their stacks, and the locks that they wait for. */
final class Threads {
  private static final Set<String> JVMS_OWN = Set.of("system", "InnocuousThreadGroup");

  private final Program program;
  // The JVM does not list virtual threads, so the last one that stopped is added.
  private ThreadReference shown;
  private final Map<Integer, ThreadReference> listed = new HashMap<>();
  private final Map<Integer, Scope> scopes = new HashMap<>();
  private int lastFrameId;

  Threads(Program program) {
    this.program = program;
  }

  int remember(ThreadReference thread) {
    listed.put(id(thread), shown = thread);
    return id(thread);
  }

  void forget() {
    scopes.clear();
    listed.clear();
  }

  List<Json> list(boolean withWaits) {
    List<Json> all = new ArrayList<>();
    for (ThreadReference thread : all()) {
      try {
        all.add(
            Json.of(
                "id",
                id(thread),
                "name",
                thread.name(),
                "waiting",
                withWaits ? waiting(thread) : null));
      } catch (ObjectCollectedException ended) {
        continue;
      }
    }
    return all;
  }

  boolean areContending() {
    return all().stream().anyMatch(thread -> waiting(thread) != null);
  }

  ThreadReference find(Json arguments) {
    int id = arguments.number("threadId", 0);
    if (!listed.containsKey(id)) all();
    if (!listed.containsKey(id)) throw new Refusal("There is no thread " + id + ".");
    return listed.get(id);
  }

  /** For a pause. The host asks for the first thread unless the user named another. */
  ThreadReference worthShowing(Json arguments) throws IncompatibleThreadStateException {
    List<ThreadReference> all = all();
    ThreadReference asked = listed.getOrDefault(arguments.number("threadId", 0), all.get(0));
    if (!asked.equals(all.get(0))) return asked;
    for (ThreadReference thread : all) {
      if (thread.status() == ThreadReference.THREAD_STATUS_RUNNING && firstOwn(thread) >= 0)
        return thread;
    }
    for (ThreadReference thread : all) {
      if (thread.frameCount() > 0) return thread;
    }
    return asked;
  }

  /** The depth of the innermost frame that is the user's, or -1. */
  int firstOwn(ThreadReference thread) throws IncompatibleThreadStateException {
    List<StackFrame> frames = thread.frames();
    for (int depth = 0; depth < frames.size(); depth++) {
      if (program.session.sources.of(frames.get(depth).location()) != null) return depth;
    }
    return -1;
  }

  Scope scope(Json arguments) {
    Scope scope = scopes.get(arguments.number("frameId", 0));
    if (scope == null) throw new Refusal("Java needs a frame of a paused program.");
    return scope;
  }

  int frameId(ThreadReference thread, int depth) {
    scopes.put(++lastFrameId, new Scope(program, thread, depth));
    return lastFrameId;
  }

  Json stack(Json arguments) throws Exception {
    ThreadReference thread = find(arguments);
    List<StackFrame> frames;
    try {
      int start = Math.min(arguments.number("startFrame", 0), thread.frameCount());
      int levels = arguments.number("levels", 0);
      frames =
          thread.frames(
              0, levels > 0 ? Math.min(start + levels, thread.frameCount()) : thread.frameCount());
    } catch (IncompatibleThreadStateException running) {
      throw new Refusal("The thread is running.");
    }
    List<Json> described = new ArrayList<>();
    for (int depth = arguments.number("startFrame", 0); depth < frames.size(); depth++) {
      Location place = frames.get(depth).location();
      if (place.declaringType().name().contains("$$Lambda") || (depth > 0 && isGlue(place)))
        continue;
      boolean isOld = program.oldCalls.has(thread, depth);
      Json frame =
          Json.of(
              "id",
              frameId(thread, depth),
              "name",
              name(place, isOld),
              "line",
              isOld ? 0 : Math.max(0, place.lineNumber()),
              "column",
              1);
      frame.put(
          "instructionPointerReference", "0x" + Long.toHexString(Math.max(0, place.codeIndex())));
      Path file = program.session.sources.of(place);
      if (file != null) frame.put("source", Json.of("path", file.toString()));
      if (file != null && depth == 0) frame.put("outline", outline(place.method()));
      described.add(frame);
    }
    return Json.of("stackFrames", described);
  }

  /** The compiler's own, which only passes a call on. */
  private static boolean isGlue(Location place) {
    return place.method().isBridge() || (place.method().isSynthetic() && place.lineNumber() < 0);
  }

  private static String name(Location place, boolean isOld) {
    return Mirrors.shortName(place.declaringType().name())
        + "."
        + (isOld ? "<replaced>" : place.method().name());
  }

  /** What a trace needs: its lines, its parameters, and where its lambdas begin. */
  private static Json outline(Method method) {
    TreeSet<Integer> own = new TreeSet<>();
    Mirrors.lines(method).forEach(line -> own.add(line.lineNumber()));
    if (own.isEmpty()) return null;
    int last = own.last();
    List<Integer> closures = new ArrayList<>();
    for (Method other : method.declaringType().methods()) {
      boolean isLambda =
          other.name().startsWith("lambda$" + method.name() + "$")
              || other.name().startsWith(method.name() + "$lambda");
      List<Location> lines = isLambda ? Mirrors.lines(other) : List.of();
      int first = lines.isEmpty() ? 0 : lines.get(0).lineNumber();
      // An overload's lambdas have the same name.
      if (first < own.first() || first > own.last() + 1) continue;
      if (!own.contains(first)) closures.add(first);
      for (Location line : lines) last = Math.max(last, line.lineNumber());
    }
    List<String> parameters = new ArrayList<>();
    try {
      method.arguments().forEach(argument -> parameters.add(argument.name()));
    } catch (AbsentInformationException none) {
      parameters.clear();
    }
    return Json.of(
        "first", own.first(), "last", last, "closures", closures, "parameters", parameters);
  }

  List<ThreadReference> all() {
    List<ThreadReference> all = new ArrayList<>();
    for (ThreadReference thread : program.vm.allThreads()) {
      try {
        ThreadGroupReference group = thread.threadGroup();
        if (group != null && !JVMS_OWN.contains(group.name())) all.add(thread);
      } catch (ObjectCollectedException ended) {
        continue;
      }
    }
    if (shown != null && program.current != null && !all.contains(shown)) all.add(shown);
    all.forEach(thread -> listed.put(id(thread), thread));
    return all;
  }

  private String waiting(ThreadReference thread) {
    try {
      if (thread.status() == ThreadReference.THREAD_STATUS_MONITOR) {
        ObjectReference monitor = thread.currentContendedMonitor();
        if (monitor != null)
          return waitsFor("the monitor of " + identity(monitor), monitor.owningThread());
      }
      Value lock = Mirrors.field(thread, "parkBlocker");
      if (Mirrors.field(lock, "exclusiveOwnerThread") instanceof ThreadReference owner) {
        return waitsFor(identity((ObjectReference) lock).replaceFirst("\\.\\w*Sync", ""), owner);
      }
      return null;
    } catch (IncompatibleThreadStateException running) {
      return null;
    }
  }

  private static String waitsFor(String lock, ThreadReference owner) {
    return "waits for "
        + lock
        + (owner == null ? "" : ", held by thread " + id(owner) + " " + owner.name());
  }

  private static String identity(ObjectReference object) {
    if (object instanceof ClassObjectReference type)
      return Mirrors.shortName(type.reflectedType().name()) + ".class";
    return Mirrors.shortName(object.type().name()) + "#" + object.uniqueID();
  }

  private static int id(ThreadReference thread) {
    return (int) thread.uniqueID();
  }
}
