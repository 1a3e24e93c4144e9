package debugmcp;

import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.Method;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.event.Event;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.EventRequestManager;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Calls that run code which a hot swap has replaced.
 *
 * <p>The JVM calls most of them obsolete. But one that has lived through an earlier swap unchanged
 * passes for the new method, with that one's lines and locals, so those are listed here.
 */
final class OldCalls {
  private record Call(ThreadReference thread, int height) {}

  private final Map<Call, String> unmarked = new HashMap<>();
  private final List<BreakpointRequest> entries = new ArrayList<>();

  static String key(Method method) {
    return method.declaringType().name() + "." + method.name() + method.signature();
  }

  boolean has(ThreadReference thread, int depth) throws IncompatibleThreadStateException {
    Method method = thread.frame(depth).location().method();
    return method.isObsolete() || isListed(thread, depth);
  }

  boolean isListed(ThreadReference thread, int depth) throws IncompatibleThreadStateException {
    return !unmarked.isEmpty()
        && key(thread.frame(depth).location().method())
            .equals(unmarked.get(new Call(thread, thread.frameCount() - depth)));
  }

  /** After a swap, given the keys of the methods that it changed. Gives how many there are. */
  int update(EventRequestManager manager, List<ThreadReference> threads, List<String> changed)
      throws IncompatibleThreadStateException {
    manager.deleteEventRequests(entries);
    entries.clear();
    Map<Call, String> found = new HashMap<>();
    int obsolete = 0;
    for (ThreadReference thread : threads) {
      for (int depth = 0, count = thread.frames().size(); depth < count; depth++) {
        Method method = thread.frame(depth).location().method();
        if (method.isObsolete()) obsolete++;
        else if (changed.contains(key(method)) || isListed(thread, depth)) {
          found.put(new Call(thread, count - depth), key(method));
          // A new call may take its place on the stack.
          BreakpointRequest entry = manager.createBreakpointRequest(method.location());
          entry.addThreadFilter(thread);
          entry.putProperty(OldCalls.class, this);
          entries.add(Program.enabled(entry));
        }
      }
    }
    unmarked.clear();
    unmarked.putAll(found);
    return obsolete + found.size();
  }

  boolean owns(Event event) {
    return event.request().getProperty(OldCalls.class) != null;
  }

  void onEntry(ThreadReference thread) throws IncompatibleThreadStateException {
    unmarked.remove(new Call(thread, thread.frameCount()));
    if (unmarked.isEmpty()) {
      thread.virtualMachine().eventRequestManager().deleteEventRequests(entries);
      entries.clear();
    }
  }
}
