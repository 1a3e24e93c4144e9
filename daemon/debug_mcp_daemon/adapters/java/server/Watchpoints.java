package debugmcp;

import com.sun.jdi.Field;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.event.ModificationWatchpointEvent;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import com.sun.jdi.request.StepRequest;
import com.sun.jdi.request.WatchpointRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Fields that stop the program when they change. The JVM tells before the write, so one instruction
 * follows.
 */
final class Watchpoints {
  private record Watched(int id, ObjectReference object, Field field) {}

  private record Write(Json breakpoint, int id, Json change, boolean endsAStep) {}

  private final Program program;
  private final Map<String, Watched> known = new HashMap<>();
  private final List<EventRequest> requests = new ArrayList<>();
  private final Map<ThreadReference, StepRequest> steps = new HashMap<>();
  private Json lastChange = Json.of();

  Watchpoints(Program program) {
    this.program = program;
  }

  Json find(Json arguments) throws Exception {
    Scope.Place place = Interpreter.place(program.threads.scope(arguments), arguments.text("name"));
    if (!(place instanceof Scope.FieldPlace found)) {
      return Json.of(
          "description", "the JVM watches only fields. For a local or an item, use trace");
    }
    int id = program.session.breakpoints.newId();
    known.put(String.valueOf(id), new Watched(id, found.object(), found.field()));
    return Json.of("dataId", String.valueOf(id), "description", found.field().name());
  }

  Json set(Json arguments) {
    manager().deleteEventRequests(requests);
    requests.clear();
    List<Json> states = new ArrayList<>();
    for (Json breakpoint : arguments.list("breakpoints", Json.class)) {
      Watched watched = known.get(breakpoint.text("dataId"));
      if (watched == null) {
        states.add(Json.of("verified", false, "message", "it ended with its JVM"));
        continue;
      }
      WatchpointRequest request = manager().createModificationWatchpointRequest(watched.field());
      if (!watched.field().isStatic()) request.addInstanceFilter(watched.object());
      request.putProperty(Watchpoints.class, breakpoint);
      requests.add(Program.enabled(request));
      states.add(Json.of("id", watched.id(), "verified", true));
    }
    return Json.of("breakpoints", states);
  }

  Json lastChange() {
    return lastChange;
  }

  boolean owns(Event event) {
    return event.request().getProperty(Watchpoints.class) != null;
  }

  Json judge(LocatableEvent event) throws Exception {
    Object about = event.request().getProperty(Watchpoints.class);
    ThreadReference thread = event.thread();
    if (about instanceof Write write) {
      cancelStep(thread);
      lastChange = write.change();
      if (program.holds(write.breakpoint()))
        return Json.of("reason", "data breakpoint", "hitBreakpointIds", List.of(write.id()));
      // The host takes up a step again that stops at a breakpoint which it does not know.
      return write.endsAStep() ? Json.of("reason", "step") : null;
    }
    ModificationWatchpointEvent change = (ModificationWatchpointEvent) event;
    Value old = change.valueCurrent();
    if (Objects.equals(old, change.valueToBe()) || !requests.contains(event.request())) return null;
    Json breakpoint = (Json) about;
    Json texts =
        Json.of("old", program.previews.of(old), "new", program.previews.of(change.valueToBe()));
    Write write =
        new Write(
            breakpoint,
            known.get(breakpoint.text("dataId")).id(),
            texts,
            program.stepper.yieldTo(thread));
    StepRequest step =
        manager().createStepRequest(thread, StepRequest.STEP_MIN, StepRequest.STEP_OVER);
    step.putProperty(Watchpoints.class, write);
    steps.put(thread, Program.enabled(step));
    return null;
  }

  void cancelStep(ThreadReference thread) {
    StepRequest step = steps.remove(thread);
    if (step != null) manager().deleteEventRequest(step);
  }

  private EventRequestManager manager() {
    return program.vm.eventRequestManager();
  }
}
