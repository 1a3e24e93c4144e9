package debugmcp;

import com.sun.jdi.VMDisconnectedException;
import com.sun.jdi.VirtualMachine;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Answers requests, and keeps what lasts from one JVM to the next. */
final class Session {
  interface Job {
    void run() throws Exception;
  }

  final Wire wire;
  final Sources sources = new Sources();
  final Breakpoints breakpoints;
  final Failures.Wishes wishes = new Failures.Wishes();
  boolean justMyCode;
  // In milliseconds. A file that is newer differs from the running code.
  long builtAt;
  // A trace must see its function return even to a library.
  boolean entersLibraries;

  private final ExecutorService worker = Executors.newSingleThreadExecutor();
  private final Connections more;
  private VirtualMachine first;
  private volatile Program program;
  private volatile boolean isDetached;

  Session(Wire wire, VirtualMachine first, Connections more) {
    this.wire = wire;
    this.first = first;
    this.more = more;
    breakpoints = new Breakpoints(wire, sources);
  }

  void take(Json request) {
    Job job =
        () -> {
          try {
            wire.respond(request, answer(request.text("command"), request.object("arguments")));
          } catch (VMDisconnectedException error) {
            wire.refuse(request, "The JVM has ended.");
          } catch (Exception | StackOverflowError error) {
            wire.refuse(request, Refusal.explain(error));
          }
        };
    // These must get past an evaluation that does not end.
    if (List.of("interrupt", "disconnect").contains(request.text("command"))) run(job);
    else later(job);
  }

  void later(Job job) {
    worker.execute(() -> run(job));
  }

  void run(Job job) {
    try {
      job.run();
    } catch (VMDisconnectedException expected) {
      // Its end is announced by the thread that reads its events.
    } catch (Exception error) {
      wire.print("jdi: " + Refusal.explain(error));
    }
  }

  /** On the thread that read the last JVM's events, which has nothing else to do. */
  void awaitNext() throws Exception {
    later(
        () -> {
          program = null;
          breakpoints.use(null);
          if (more == null) wire.event("terminated", Json.of());
          if (more == null && !isDetached) System.exit(0);
        });
    if (more == null) return;
    VirtualMachine next = more.accept();
    for (; isDetached; next = more.accept()) next.dispose();
    VirtualMachine vm = next;
    later(
        () -> {
          program = new Program(this, vm);
          program.start();
        });
  }

  private Json answer(String command, Json arguments) throws Exception {
    switch (command) {
      case "initialize" -> {
        return capabilities();
      }
      case "launch", "attach" -> {
        sources.configure(arguments);
        justMyCode = arguments.flag("justMyCode");
        builtAt = (long) (1000 * arguments.real("builtAt"));
        wishes.types = arguments.list("exceptionTypes", String.class);
        wishes.tests = arguments.flag("tests");
        program = new Program(this, first == null ? Connections.attach(arguments) : first);
        first = null;
        wire.event("initialized", Json.of());
      }
      case "configurationDone" -> program().start();
      case "setBreakpoints" -> {
        return breakpoints.setLines(arguments);
      }
      case "setFunctionBreakpoints" -> {
        return breakpoints.setFunctions(arguments);
      }
      case "setExceptionBreakpoints" -> {
        wishes.filters = arguments.list("filters", String.class);
        if (program != null) program.failures.arm();
      }
      case "enterLibraries" -> entersLibraries = arguments.flag("enabled");
      case "threads" -> {
        return Json.of(
            "threads", program == null ? List.of() : program.threads.list(arguments.flag("waits")));
      }
      case "disconnect" -> {
        isDetached = true;
        if (program != null) program.leave(arguments.flag("terminateDebuggee"));
      }
      default -> {
        return program().answer(command, arguments);
      }
    }
    return Json.of();
  }

  private Program program() {
    if (program == null)
      throw new Refusal("No JVM of the program is running now. Use wait_for_stop.");
    return program;
  }

  private static Json capabilities() {
    Json all = Json.of();
    for (String name :
        List.of(
            "ConfigurationDoneRequest",
            "FunctionBreakpoints",
            "ConditionalBreakpoints",
            "DataBreakpoints",
            "ExceptionInfoRequest",
            "RestartFrame",
            "HotSwap")) {
      all.put("supports" + name, true);
    }
    return all.put(
        "exceptionBreakpointFilters",
        List.of(
            Json.of("filter", "uncaught", "label", "Uncaught"),
            Json.of("filter", "caught", "label", "Caught")));
  }
}
