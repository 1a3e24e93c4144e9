package debugmcp;

import com.sun.jdi.ClassLoaderReference;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.VirtualMachine;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How far an exception will go. To the JVM, `finally`, `synchronized` and a try with resources
 * catch it. They throw it again, but by then the locals that explain it are gone.
 */
final class Unwinding {
  private static final int MAX_CLEAN_UPS = 50;

  private final VirtualMachine vm;
  private final Map<ReferenceType, Map<String, ClassFile.Code>> classes = new HashMap<>();
  private final Map<ClassLoaderReference, URLClassLoader> finders = new HashMap<>();

  Unwinding(VirtualMachine vm) {
    this.vm = vm;
  }

  /** Whether this handler only cleans up, and throws again. */
  boolean isCleanUp(Location handler) {
    ClassFile.Code code = codeOf(handler.method());
    if (code == null) return false;
    for (ClassFile.Handler each : code.handlers()) {
      if (each.target() == handler.codeIndex()) return rethrow(code, each) >= 0;
    }
    return false;
  }

  /** The depth of the first frame from `start` on that may keep it, or the number of frames. */
  int depthReached(ObjectReference exception, List<StackFrame> frames, int start) {
    for (int depth = start; depth < frames.size(); depth++) {
      Location place = frames.get(depth).location();
      if (!place.declaringType().name().contains("$$Lambda") && !leaves(place, exception))
        return depth;
    }
    return frames.size();
  }

  private boolean leaves(Location place, ObjectReference exception) {
    ClassFile.Code code = codeOf(place.method());
    long at = code == null ? -1 : place.codeIndex();
    for (int passed = 0; at >= 0 && passed < MAX_CLEAN_UPS; passed++) {
      ClassFile.Handler handler = handlerAt(code, at, exception);
      if (handler == null) return true;
      at = rethrow(code, handler);
    }
    return false;
  }

  private static ClassFile.Handler handlerAt(
      ClassFile.Code code, long at, ObjectReference exception) {
    for (ClassFile.Handler each : code.handlers()) {
      boolean covers = each.start() <= at && at < each.end();
      if (covers && (each.type() == null || Mirrors.isA(exception.type(), each.type())))
        return each;
    }
    return null;
  }

  /** Where a handler that the compiler may have written throws it again, or -1. */
  private static int rethrow(ClassFile.Code code, ClassFile.Handler handler) {
    boolean takesAll = handler.type() == null || handler.type().equals("java.lang.Throwable");
    return takesAll ? Bytecode.rethrow(code.instructions(), handler.target()) : -1;
  }

  /** Null unless a file is found that has the code which is running. */
  private ClassFile.Code codeOf(Method method) {
    if (method.isNative() || method.isObsolete()) return null;
    ClassFile.Code code =
        classes
            .computeIfAbsent(method.declaringType(), this::read)
            .get(method.name() + method.signature());
    return code != null && Bytecode.isSame(code.instructions(), method.bytecodes()) ? code : null;
  }

  private Map<String, ClassFile.Code> read(ReferenceType type) {
    URLClassLoader finder = finders.computeIfAbsent(type.classLoader(), loader -> finder(type));
    try (InputStream in = finder.getResourceAsStream(type.name().replace('.', '/') + ".class")) {
      return in == null ? Map.of() : ClassFile.read(in.readAllBytes()).methods;
    } catch (IOException unreadable) {
      return Map.of();
    }
  }

  private URLClassLoader finder(ReferenceType type) {
    List<URL> places = new ArrayList<>();
    for (Path entry : ClassPaths.of(vm, List.of(type))) {
      try {
        places.add(entry.toUri().toURL());
      } catch (IOException impossible) {
        continue;
      }
    }
    return new URLClassLoader(places.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }
}
