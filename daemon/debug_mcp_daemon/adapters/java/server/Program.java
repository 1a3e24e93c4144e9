package debugmcp;

import com.sun.jdi.ThreadReference;
import com.sun.jdi.VMDisconnectedException;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.event.VMDisconnectEvent;
import com.sun.jdi.request.EventRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * One JVM, and whether it stands still.
 *
 * <p>An event holds only its own thread while it is judged. If it is worth a stop the others are
 * held too, and their events wait until the program is resumed.
 */
final class Program {
  final Session session;
  final VirtualMachine vm;
  final Invoker invoker = new Invoker();
  final Threads threads = new Threads(this);
  final Previews previews = new Previews(this);
  final Variables variables = new Variables(this);
  final Stepper stepper = new Stepper(this);
  final Watchpoints watchpoints = new Watchpoints(this);
  final Failures failures;
  final Snippets snippets = new Snippets(this);
  final HotSwap hotSwap = new HotSwap(this);
  final OldCalls oldCalls = new OldCalls();

  /** The thread whose event is being judged or shown. Only it can run methods. */
  ThreadReference current;

  private final Deque<EventSet> waiting = new ArrayDeque<>();
  private ThreadReference lastShown;
  private boolean isStopped;

  Program(Session session, VirtualMachine vm) {
    this.session = session;
    this.vm = vm;
    failures = new Failures(this);
  }

  void start() {
    // Before anything that can fail, so that the JVM's end is always heard.
    try {
      session.sources.use(ClassPaths.of(vm));
      session.breakpoints.use(vm);
      failures.start();
    } finally {
      new Thread(() -> session.run(this::readEvents), "events").start();
    }
  }

  void leave(boolean terminate) {
    if (terminate) vm.exit(1);
    else vm.dispose();
  }

  static <T extends EventRequest> T enabled(T request) {
    request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
    request.enable();
    return request;
  }

  Json answer(String command, Json arguments) throws Exception {
    switch (command) {
      case "continue" -> resume();
      case "next", "stepIn", "stepOut" -> {
        stepper.begin(threads.find(arguments), command);
        resume();
      }
      case "restartFrame" -> {
        // Without a frame, a swap has changed the stack, and the client is to read it again.
        if (arguments.number("frameId", 0) == 0) {
          session.later(() -> show(lastShown, Json.of("reason", "step")));
          break;
        }
        stepper.reenter(threads.scope(arguments));
        resume();
      }
      case "pause" -> pause(arguments);
      case "interrupt" -> invoker.interrupt();
      case "narrowExceptions" ->
          failures.narrowTo(arguments.number("frameId", 0) == 0 ? null : threads.scope(arguments));
      default -> {
        return inspect(command, arguments);
      }
    }
    return Json.of();
  }

  private Json inspect(String command, Json arguments) throws Exception {
    return switch (command) {
      case "stackTrace" -> threads.stack(arguments);
      case "scopes" -> variables.scopes(threads.scope(arguments));
      case "variables" -> variables.children(arguments);
      case "text" -> variables.text(arguments);
      case "evaluate" ->
          variables.result(
              Interpreter.evaluate(threads.scope(arguments), arguments.text("expression")));
      case "exceptionInfo" -> failures.info();
      case "dataBreakpointInfo" -> watchpoints.find(arguments);
      case "setDataBreakpoints" -> watchpoints.set(arguments);
      case "lastChange" -> watchpoints.lastChange();
      case "hotSwap" -> hotSwap.swap(isStopped ? lastShown : null);
      default -> throw new Refusal("jdi does not support " + command + ".");
    };
  }

  private void readEvents() throws Exception {
    try {
      while (true) {
        EventSet events = vm.eventQueue().remove();
        Event first = events.iterator().next();
        if (first instanceof ClassPrepareEvent loaded) {
          // The worker may be waiting for a method that needs this class.
          session.run(
              () -> {
                hotSwap.onLoad(loaded.referenceType());
                session.breakpoints.onLoad(loaded.referenceType());
                failures.junit.onLoad(loaded.referenceType());
              });
          events.resume();
        } else if (first instanceof LocatableEvent event && !invoker.isUsing(event.thread())) {
          session.later(
              () -> {
                waiting.add(events);
                judgeWaiting();
              });
        } else if (!(first instanceof VMDisconnectEvent)) {
          events.resume();
        }
      }
    } catch (VMDisconnectedException ended) {
      session.awaitNext();
    }
  }

  private void judgeWaiting() {
    while (!isStopped && !waiting.isEmpty()) {
      EventSet events = waiting.remove();
      ThreadReference thread = current = ((LocatableEvent) events.iterator().next()).thread();
      Json stop;
      try {
        stop = judge(events);
      } catch (VMDisconnectedException ended) {
        throw ended;
      } catch (Exception error) {
        session.wire.print("jdi could not judge this stop: " + Refusal.explain(error));
        stop = Json.of("reason", "pause");
      }
      if (stop == null) forget();
      else vm.suspend();
      events.resume();
      if (stop != null) show(thread, stop);
    }
  }

  /** The body of the `stopped` event, or null to go on. */
  private Json judge(EventSet events) throws Exception {
    List<Integer> hit = new ArrayList<>();
    boolean hasStepped = false;
    boolean hasFailed = false;
    Json written = null;
    if (events.stream().anyMatch(oldCalls::owns)) oldCalls.onEntry(current);
    for (Event event : events) {
      if (oldCalls.owns(event)) continue;
      if (event instanceof BreakpointEvent at
          && event.request().getProperty(Breakpoints.Wish.class) instanceof Breakpoints.Wish old) {
        if (oldCalls.isListed(current, 0)) continue;
        Breakpoints.Wish wish = session.breakpoints.current(old, at.location());
        if (wish != null && !hit.contains(wish.id) && holds(wish.options)) hit.add(wish.id);
      } else if (watchpoints.owns(event)) {
        written = watchpoints.judge((LocatableEvent) event);
      } else if (stepper.owns(event)) {
        hasStepped |= stepper.isOver((LocatableEvent) event);
      } else {
        hasFailed |= failures.isWanted((LocatableEvent) event);
      }
    }
    if (hasFailed) return Json.of("reason", "exception");
    if (written != null) return written;
    if (!hit.isEmpty()) return Json.of("reason", "breakpoint", "hitBreakpointIds", hit);
    return hasStepped ? Json.of("reason", "step") : null;
  }

  /** A condition that fails stops the program, and says why. */
  boolean holds(Json breakpoint) {
    String condition = breakpoint.text("condition");
    try {
      return condition == null
          || Operators.truth(Interpreter.evaluate(new Scope(this, current, 0), condition));
    } catch (VMDisconnectedException ended) {
      throw ended;
    } catch (Exception error) {
      String mark = breakpoint.text("errorMark");
      session.wire.print(
          (mark == null ? "" : mark)
              + "its condition failed: "
              + Refusal.explain(error).replace('\n', ' '));
      return true;
    }
  }

  private void pause(Json arguments) throws Exception {
    if (isStopped) return;
    vm.suspend();
    current = null;
    show(
        threads.worthShowing(arguments),
        Json.of("reason", "pause", "isContended", threads.areContending()));
  }

  private void show(ThreadReference thread, Json stop) {
    isStopped = true;
    stepper.cancel();
    int id = threads.remember(thread);
    if (!thread.equals(lastShown))
      session.wire.event("thread", Json.of("reason", "started", "threadId", id));
    lastShown = thread;
    session.wire.event("stopped", stop.put("threadId", id).put("allThreadsStopped", true));
  }

  private void resume() {
    if (!isStopped) return;
    isStopped = false;
    forget();
    stepper.forgetResult();
    try {
      vm.resume();
    } catch (VMDisconnectedException ended) {
      return; // it ran to its end before it had answered
    }
    session.later(this::judgeWaiting);
  }

  private void forget() {
    current = null;
    threads.forget();
    variables.forget();
    invoker.release();
  }
}
