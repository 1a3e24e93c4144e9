package debugmcp;

import com.sun.jdi.ArrayType;
import com.sun.jdi.ClassLoaderReference;
import com.sun.jdi.Method;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.request.ClassPrepareRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** Compiles the files that were edited, and replaces their classes: all of them, or none. */
final class HotSwap {
  private static final String UNCHANGED = " Nothing was replaced, and the session goes on.";

  private final Program program;
  private final Map<Path, Long> swapped = new HashMap<>();
  // A class that is loaded later comes from its old file.
  private final Map<String, byte[]> latest = new ConcurrentHashMap<>();
  // A method that was replaced while it ran no longer knows its name.
  private Method replaced;

  HotSwap(Program program) {
    this.program = program;
  }

  void onLoad(ReferenceType type) {
    byte[] code = latest.get(type.name());
    if (code != null) redefine(Map.of(type, code));
  }

  /** What a call of this method runs now, or null if that is not known. */
  Method latest(Method method) {
    if (!method.isObsolete()) return method;
    if (replaced == null) return null;
    List<Method> found =
        replaced.declaringType().methodsByName(replaced.name(), replaced.signature());
    return found.isEmpty() ? null : found.get(0);
  }

  Json swap(ThreadReference stopped) throws Exception {
    Javac javac = new Javac(ClassPaths.of(program.vm, oneOfEachLoader()));
    Map<Path, Long> edited = edited(javac);
    Javac.Run run = javac.begin(javac.sources(edited.keySet()), release(edited.keySet()));
    if (!run.task.call())
      throw new Refusal(
          "It does not compile." + UNCHANGED + "\n" + String.join("\n", run.errors(true)));
    Map<ReferenceType, byte[]> classes = new HashMap<>();
    for (Map.Entry<String, byte[]> each : run.classes.entrySet()) {
      List<ReferenceType> loaded = program.vm.classesByName(each.getKey());
      if (loaded.isEmpty() && !javac.isOnClassPath(each.getKey()))
        throw new Refusal(
            "The edit adds the class "
                + each.getKey()
                + "."
                + UNCHANGED
                + " Use restart_debugging without hot_swap.");
      loaded.forEach(type -> classes.put(type, each.getValue()));
    }
    List<String> notes = new ArrayList<>();
    List<String> changed = new ArrayList<>();
    for (Map.Entry<String, byte[]> each : run.classes.entrySet()) {
      byte[] old =
          latest.containsKey(each.getKey())
              ? latest.get(each.getKey())
              : javac.classFile(each.getKey());
      if (old == null) continue;
      ClassFile before = ClassFile.read(old);
      ClassFile after = ClassFile.read(each.getValue());
      compare(each.getKey(), before, after, notes);
      // At a class's first swap, the JVM itself knows which have changed.
      for (String method :
          latest.containsKey(each.getKey()) ? after.methods.keySet() : Set.<String>of()) {
        if (!before.listing(method).equals(after.listing(method)))
          changed.add(each.getKey() + "." + method);
      }
    }
    List<Method> running = new ArrayList<>();
    if (stopped != null) stopped.frames().forEach(frame -> running.add(frame.location().method()));
    program.vm.suspend();
    int stale;
    try {
      redefine(classes);
      stale =
          program.oldCalls.update(program.vm.eventRequestManager(), program.threads.all(), changed);
    } finally {
      program.vm.resume();
    }
    swapped.putAll(edited);
    for (Map.Entry<String, byte[]> each : run.classes.entrySet()) {
      if (latest.put(each.getKey(), each.getValue()) != null) continue;
      ClassPrepareRequest request = program.vm.eventRequestManager().createClassPrepareRequest();
      request.addClassFilter(each.getKey());
      Program.enabled(request);
    }
    program.session.breakpoints.placeAgain();
    Json answer =
        Json.of(
            "files",
            edited.keySet().stream().map(Path::toString).toList(),
            "staleCalls",
            stale,
            "notes",
            notes);
    if (stopped != null) chooseCall(answer, notes, stopped, running);
    return answer;
  }

  /** Edits that the JVM would accept, though they would not take effect everywhere. */
  private void compare(String name, ClassFile old, ClassFile edited, List<String> notes) {
    String type = Mirrors.shortName(name);
    old.constants.forEach(
        (field, value) -> {
          if (!value.equals(edited.constants.get(field)))
            throw new Refusal(
                "The edit changes the constant "
                    + type
                    + "."
                    + field
                    + ", which javac has copied into the code that uses it."
                    + UNCHANGED
                    + " Use restart_debugging without hot_swap.");
        });
    if (program.vm.classesByName(name).stream().noneMatch(ReferenceType::isInitialized)) return;
    if (!old.listing("<clinit>").equals(edited.listing("<clinit>"))
        || !old.constants.equals(edited.constants))
      notes.add(type + "'s static fields keep their values, since initialisers do not run again");
    if (!old.listing("<init>").equals(edited.listing("<init>")))
      notes.add("only new " + type + " objects get the edited constructor or field initialiser");
  }

  /** The call to run again: the innermost whose code changed, or else the user's innermost. */
  private void chooseCall(
      Json answer, List<String> notes, ThreadReference thread, List<Method> before)
      throws Exception {
    List<Integer> stale = new ArrayList<>();
    for (int depth = 0; depth < before.size(); depth++) {
      if (program.oldCalls.has(thread, depth)) stale.add(depth);
    }
    int depth = stale.isEmpty() ? program.threads.firstOwn(thread) : stale.get(0);
    if (depth < 0) return;
    replaced = before.get(depth);
    String obstacle = Stepper.obstacle(thread, depth);
    if (obstacle == null) {
      if (!stale.isEmpty()) answer.put("staleCalls", answer.number("staleCalls", 0) - 1);
      answer.put("frameId", program.threads.frameId(thread, depth));
      return;
    }
    notes.add(
        Mirrors.shortName(replaced.declaringType().name())
            + "."
            + replaced.name()
            + " was not started again: "
            + obstacle);
    answer.put("hasLostFrames", !stale.isEmpty());
  }

  private Map<Path, Long> edited(Javac javac) throws Exception {
    Map<Path, Long> edited = new TreeMap<>();
    for (Path file : program.session.sources.all()) {
      long modified = file.toFile().lastModified();
      if (swapped.containsKey(file)
          ? modified == swapped.get(file)
          : modified <= program.session.builtAt) continue;
      if (file.toString().endsWith(".kt"))
        throw new Refusal(
            file.getFileName() + " has changed, and only Java can be swapped." + UNCHANGED);
      // Any other is no part of this program.
      String name = Sources.classOf(file);
      if (javac.isOnClassPath(name)
          || !program.vm.classesByName(name).isEmpty()
          || hasLoadedClass(file)) edited.put(file, modified);
    }
    if (edited.isEmpty())
      throw new Refusal(
          "No Java file of this program has changed since it started or was last swapped.");
    return edited;
  }

  private List<ReferenceType> oneOfEachLoader() {
    Set<String> names = new HashSet<>();
    program.session.sources.all().forEach(file -> names.add(file.getFileName().toString()));
    Map<ClassLoaderReference, ReferenceType> own = new HashMap<>();
    for (ReferenceType type : program.vm.allClasses()) {
      // By name first, which needs no question to the JVM.
      boolean isLikely = names.contains(Mirrors.shortName(type.name()) + ".java");
      if (isLikely && program.session.sources.of(type) != null) own.put(type.classLoader(), type);
    }
    return new ArrayList<>(own.values());
  }

  private boolean hasLoadedClass(Path file) {
    String pack = Sources.packageOf(file);
    return program.vm.allClasses().stream()
        .anyMatch(
            type ->
                !(type instanceof ArrayType)
                    && Mirrors.packageOf(type.name()).equals(pack)
                    && file.equals(program.session.sources.of(type)));
  }

  /**
   * That of the running classes, since javac's hidden methods differ from one release to another.
   */
  private int release(Set<Path> files) {
    for (Path file : files) {
      for (ReferenceType type : program.vm.classesByName(Sources.classOf(file)))
        return type.majorVersion() - 44;
    }
    return Integer.parseInt(
        program.vm.version().replaceFirst("^1\\.", "").replaceFirst("\\D.*", ""));
  }

  private void redefine(Map<ReferenceType, byte[]> classes) {
    try {
      program.vm.redefineClasses(classes);
    } catch (UnsupportedOperationException | LinkageError refused) {
      throw new Refusal(
          "The JVM refused the change ("
              + refused.getMessage()
              + "). It replaces only the bodies of methods: no field, method, lambda or supertype"
              + " may be added or removed."
              + UNCHANGED
              + " Use restart_debugging without hot_swap.");
    }
  }
}
