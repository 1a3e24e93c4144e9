package debugmcp;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.ArrayType;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** Breakpoints on lines and methods. Each is bound as the classes that have it are loaded. */
final class Breakpoints {
  private static final int MAX_LINES_MOVED = 20;
  // Lines that may have no code of their own, and lead on to one that has.
  private static final Pattern LEADS_ON =
      Pattern.compile("\\s*(|//.*|/?\\*.*|@.*|.*[{(,:]\\s*(//.*)?|[\\w<>\\[\\]]+ \\w+;)");

  static final class Wish {
    int id;
    Json options;
    // One of the two.
    Path file;
    String function;

    private boolean isRemoved;
    private Set<Path> files = Set.of();
    private final List<EventRequest> requests = new ArrayList<>();
    private final Set<ReferenceType> seen = new HashSet<>();
    // The class that has its line. An inner class on the same line would stop there again.
    private String owner;
    private int line;
    private String problem;

    private Json state() {
      Json state = Json.of("id", id, "verified", owner != null, "line", line > 0 ? line : null);
      return owner != null
          ? state
          : problem != null ? state.put("message", problem) : state.put("reason", "pending");
    }
  }

  private final Wire wire;
  private final Sources sources;
  private final Map<Object, List<Wish>> groups = new HashMap<>();
  private VirtualMachine vm;
  private int lastId;

  Breakpoints(Wire wire, Sources sources) {
    this.wire = wire;
    this.sources = sources;
  }

  synchronized int newId() {
    return ++lastId;
  }

  synchronized Json setLines(Json arguments) {
    Path file = Path.of(arguments.object("source").text("path"));
    sources.mark(file);
    return replace(file, arguments);
  }

  synchronized Json setFunctions(Json arguments) {
    return replace("functions", arguments);
  }

  synchronized void use(VirtualMachine next) {
    vm = next;
    for (Wish wish : wishes()) {
      wish.requests.clear();
      wish.seen.clear();
    }
    if (vm != null) wishes().forEach(wish -> announce(wish, () -> place(wish)));
  }

  /** The JVM drops the breakpoints of a class that is replaced. */
  synchronized void placeAgain() {
    for (Wish wish : wishes()) {
      withdraw(wish);
      wish.owner = null;
      announce(wish, () -> place(wish));
    }
  }

  synchronized void onLoad(ReferenceType type) {
    wishes().forEach(wish -> announce(wish, () -> bind(wish, type)));
  }

  /** A thread may wait its turn while its breakpoint is removed, or replaced. Null for none. */
  synchronized Wish current(Wish reached, Location location) {
    if (!reached.isRemoved) return reached;
    for (Wish wish : wishes()) {
      for (EventRequest each : wish.requests) {
        if (each instanceof BreakpointRequest at && at.location().equals(location)) return wish;
      }
    }
    return null;
  }

  private List<Wish> wishes() {
    List<Wish> all = new ArrayList<>();
    groups.values().forEach(all::addAll);
    return all;
  }

  private void announce(Wish wish, Runnable change) {
    String before = wish.state().toString();
    change.run();
    if (!wish.state().toString().equals(before))
      wire.event("breakpoint", Json.of("reason", "changed", "breakpoint", wish.state()));
  }

  private Json replace(Object group, Json arguments) {
    List<Wish> old = new ArrayList<>(groups.getOrDefault(group, List.of()));
    List<Wish> wishes = new ArrayList<>();
    List<Json> states = new ArrayList<>();
    for (Json options : arguments.list("breakpoints", Json.class)) {
      // One that stays is left in place, so that no thread slips past it.
      Wish wish = null;
      for (Wish each : old) {
        if (each.options.number("line", 0) == options.number("line", 0)
            && Objects.equals(each.function, options.text("name"))
            && Lambdas.names(each.options).equals(Lambdas.names(options))) wish = each;
      }
      if (old.remove(wish)) wish.options = options;
      else wish = create(group, options);
      wishes.add(wish);
      states.add(wish.state());
    }
    for (Wish wish : old) {
      wish.isRemoved = true;
      withdraw(wish);
    }
    groups.put(group, wishes);
    return Json.of("breakpoints", states);
  }

  private Wish create(Object group, Json options) {
    Wish wish = new Wish();
    wish.id = newId();
    wish.options = options;
    if (group instanceof Path file) {
      wish.file = file;
      wish.files = Set.of(file);
    } else {
      wish.function = options.text("name");
      Pattern call = Pattern.compile("\\b" + Pattern.quote(methodOf(wish)) + "`?\\s*[({]");
      wish.files = new HashSet<>(sources.all());
      wish.files.removeIf(file -> !call.matcher(Sources.read(file)).find());
      if (wish.files.isEmpty() && classOf(wish).isEmpty())
        wish.problem = "no source file has this method. For a library's, give Class.method";
    }
    if (vm != null) place(wish);
    return wish;
  }

  private void withdraw(Wish wish) {
    if (vm != null) vm.eventRequestManager().deleteEventRequests(wish.requests);
    wish.requests.clear();
    wish.seen.clear();
  }

  private void place(Wish wish) {
    Set<String> packages = new HashSet<>();
    for (Path file : wish.files) {
      packages.add(Sources.packageOf(file));
      ClassPrepareRequest request = vm.eventRequestManager().createClassPrepareRequest();
      request.addSourceNameFilter(file.getFileName().toString());
      wish.requests.add(Program.enabled(request));
    }
    // A library's class, or one that does not name its file.
    String named = wish.file != null ? Sources.classOf(wish.file) : classOf(wish);
    if (!named.isEmpty()) {
      ClassPrepareRequest request = vm.eventRequestManager().createClassPrepareRequest();
      request.addClassFilter("*" + named);
      wish.requests.add(Program.enabled(request));
    }
    List<ReferenceType> loaded = new ArrayList<>();
    for (ReferenceType type : vm.allClasses()) {
      boolean isNear =
          packages.contains(Mirrors.packageOf(type.name()))
              || (!named.isEmpty() && type.name().endsWith(named));
      if (isNear && !(type instanceof ArrayType) && type.isPrepared()) loaded.add(type);
    }
    loaded.sort(Comparator.comparing(ReferenceType::name));
    loaded.forEach(type -> bind(wish, type));
  }

  private void bind(Wish wish, ReferenceType type) {
    if (!wish.seen.add(type)) return;
    for (Location location : wish.file != null ? onLine(wish, type) : inMethods(wish, type)) {
      BreakpointRequest request = vm.eventRequestManager().createBreakpointRequest(location);
      request.putProperty(Wish.class, wish);
      wish.requests.add(Program.enabled(request));
      wish.owner = type.name();
    }
  }

  private List<Location> inMethods(Wish wish, ReferenceType type) {
    String owner = classOf(wish);
    String name = methodOf(wish);
    String dotted = "." + type.name().replace('$', '.');
    Path file = owner.isEmpty() ? sources.of(type) : null;
    boolean isMeant =
        owner.isEmpty()
            ? file != null && wish.files.contains(file)
            : dotted.endsWith("." + owner.replace('$', '.'));
    List<Location> starts = new ArrayList<>();
    for (Method method : isMeant ? type.methods() : List.<Method>of()) {
      boolean isNamed =
          method.name().equals(name) || (method.isConstructor() && dotted.endsWith("." + name));
      if (isNamed && !(method.isSynthetic() || method.isAbstract() || method.isNative()))
        starts.add(Bytecode.start(method));
    }
    if (isMeant && starts.isEmpty() && !owner.isEmpty())
      wish.problem =
          Mirrors.shortName(type.name()) + " has no method " + name + " with code of its own";
    return starts;
  }

  private List<Location> onLine(Wish wish, ReferenceType type) {
    if (wish.owner != null && !wish.owner.equals(type.name())) return List.of();
    try {
      type.sourceName();
      if (!wish.file.equals(sources.of(type))) return List.of();
      int asked = wish.options.number("line", 0);
      List<String> text = Sources.read(wish.file).lines().toList();
      for (int line = asked; line < asked + MAX_LINES_MOVED && line <= text.size(); line++) {
        List<Location> found = type.locationsOfLine(null, type.sourceName(), line);
        if (!found.isEmpty()) {
          wish.line = line;
          return oncePerPass(
              Lambdas.choose(found, text.get(line - 1), Lambdas.names(wish.options)));
        }
        if (!LEADS_ON.matcher(text.get(line - 1)).matches()) break;
      }
    } catch (AbsentInformationException none) {
      if (type.name().equals(Sources.classOf(wish.file)))
        wish.problem = type.name() + " has no debug info. Compile it with javac -g";
    }
    return List.of();
  }

  /**
   * A line may have several starts. A statement comes back to it after an inner line: that is left
   * out. Each copy of a `finally` block begins as the first does.
   */
  private static List<Location> oncePerPass(List<Location> starts) {
    Map<Method, Location> firsts = new HashMap<>();
    List<Location> kept = new ArrayList<>();
    for (Location start : starts) {
      Method method = start.method();
      if (method.isBridge()) continue;
      Location first = firsts.putIfAbsent(method, start);
      if (first == null || Bytecode.isCopy(first, start)) kept.add(start);
    }
    return kept;
  }

  private static String qualified(Wish wish) {
    return wish.function.replaceFirst("\\(.*", "").replace("::", ".").replace('#', '.');
  }

  private static String classOf(Wish wish) {
    return Mirrors.packageOf(qualified(wish));
  }

  private static String methodOf(Wish wish) {
    return qualified(wish).substring(qualified(wish).lastIndexOf('.') + 1);
  }
}
