package debugmcp;

import com.sun.jdi.ClassLoaderReference;
import com.sun.jdi.ClassNotLoadedException;
import com.sun.jdi.ClassObjectReference;
import com.sun.jdi.ClassType;
import com.sun.jdi.InterfaceType;
import com.sun.jdi.InvocationException;
import com.sun.jdi.Method;
import com.sun.jdi.Mirror;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Runs methods in the program, on one thread, with its breakpoints passed over. */
final class Invoker {
  private static final int ALONE = ObjectReference.INVOKE_SINGLE_THREADED;

  private final List<ObjectReference> kept = new ArrayList<>();
  private volatile ThreadReference busy;

  boolean isUsing(ThreadReference thread) {
    return thread.equals(busy);
  }

  void interrupt() {
    ThreadReference thread = busy;
    if (thread != null) thread.interrupt();
  }

  /** Saves it from the collector until the program goes on. */
  <T extends Value> T keep(T value) {
    if (value instanceof ObjectReference object) {
      object.disableCollection();
      kept.add(object);
    }
    return value;
  }

  void release() {
    kept.forEach(ObjectReference::enableCollection);
    kept.clear();
  }

  Value call(
      ThreadReference thread, Mirror receiver, String name, String signature, Value... arguments)
      throws Exception {
    ReferenceType type =
        receiver instanceof ObjectReference object
            ? object.referenceType()
            : (ReferenceType) receiver;
    return call(
        thread,
        receiver,
        ((ClassType) type).concreteMethodByName(name, signature),
        Arrays.asList(arguments));
  }

  Value call(ThreadReference thread, Mirror receiver, Method method, List<Value> arguments)
      throws Exception {
    for (int loaded = 0; ; loaded++) {
      try {
        return keep(invoke(thread, receiver, method, arguments));
      } catch (ClassNotLoadedException missing) {
        ClassLoaderReference loader = method.declaringType().classLoader();
        if (loaded > arguments.size() || load(thread, missing.className(), loader) == null)
          throw missing;
      } catch (InvocationException thrown) {
        throw new Refusal(Failures.describe(this, thread, keep(thrown.exception())));
      }
    }
  }

  /** For a method without arguments, whose failure is no news. */
  Value tryCall(
      ThreadReference thread,
      ObjectReference object,
      String name,
      String signature,
      Value otherwise) {
    try {
      Method method = ((ClassType) object.referenceType()).concreteMethodByName(name, signature);
      return keep(invoke(thread, object, method, List.of()));
    } catch (Exception failed) {
      return otherwise;
    }
  }

  /** Null if there is no such class. */
  ReferenceType load(ThreadReference thread, String name, ClassLoaderReference loader)
      throws Exception {
    VirtualMachine vm = thread.virtualMachine();
    ClassType type = (ClassType) vm.classesByName("java.lang.Class").get(0);
    Method forName =
        type.concreteMethodByName(
            "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    try {
      List<Value> arguments =
          Arrays.asList(keep(vm.mirrorOf(name.replace("[]", ""))), vm.mirrorOf(true), loader);
      return ((ClassObjectReference) invoke(thread, type, forName, arguments)).reflectedType();
    } catch (InvocationException missing) {
      return null;
    }
  }

  private Value invoke(
      ThreadReference thread, Mirror receiver, Method method, List<Value> arguments)
      throws Exception {
    busy = thread;
    try {
      if (method.isConstructor())
        return ((ClassType) receiver).newInstance(thread, method, arguments, ALONE);
      if (!method.isStatic())
        return ((ObjectReference) receiver).invokeMethod(thread, method, arguments, ALONE);
      if (method.declaringType() instanceof InterfaceType type)
        return type.invokeMethod(thread, method, arguments, ALONE);
      return ((ClassType) method.declaringType()).invokeMethod(thread, method, arguments, ALONE);
    } finally {
      busy = null;
    }
  }
}
