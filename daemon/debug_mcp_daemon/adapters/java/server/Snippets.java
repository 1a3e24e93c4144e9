package debugmcp;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.ArrayType;
import com.sun.jdi.ClassLoaderReference;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreeScanner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An expression compiled into a class beside the frame's own, whose one method takes the variables
 * that it names.
 */
final class Snippets {
  private static final int MAX_KEPT = 64;
  private static final int MAX_ROUNDS = 12;
  private static final String THIS = "$this";

  private static final Pattern CLOSED =
      Pattern.compile(
          "is not public in ([\\w.]+);| in ([\\w.]+)\\.\\w+\\S* is defined in an inaccessible");

  private record Key(Location place, String expression) {}

  private record Loaded(Method method, List<String> parameters) {}

  private final Program program;
  private final Map<Key, Loaded> loaded = new HashMap<>();
  private Javac javac;
  private ClassLoaderReference javacsLoader;

  Snippets(Program program) {
    this.program = program;
  }

  Value run(Scope scope, String expression, Tree tree) throws Exception {
    Key key = new Key(scope.frame().location(), expression);
    if (loaded.size() == MAX_KEPT) loaded.clear();
    if (!loaded.containsKey(key)) loaded.put(key, compile(scope, expression, tree));
    Loaded snippet = loaded.get(key);
    List<Value> arguments = new ArrayList<>();
    for (String name : snippet.parameters())
      arguments.add(name.equals(THIS) ? scope.frame().thisObject() : scope.variable(name).get());
    Value result =
        program.invoker.call(
            scope.runner(), snippet.method().declaringType(), snippet.method(), arguments);
    return Mirrors.unboxed(result);
  }

  /** Only a class of the same package may use one that is not public, so it may have to move. */
  private Loaded compile(Scope scope, String expression, Tree tree) throws Exception {
    try {
      return compile(scope, expression, tree, Mirrors.packageOf(scope.type().name()));
    } catch (Refusal refusal) {
      Matcher closed = CLOSED.matcher(refusal.getMessage());
      if (!closed.find()) throw refusal;
      String pack = closed.group(closed.group(1) == null ? 2 : 1).replaceFirst("\\.\\p{Lu}.*", "");
      if (pack.matches("(javax?|jdk|sun)\\..*")) throw refusal;
      try {
        return compile(scope, expression, tree, pack);
      } catch (Refusal again) {
        throw new Refusal(refusal.getMessage() + ". Within that package: " + again.getMessage());
      }
    }
  }

  private Loaded compile(Scope scope, String expression, Tree tree, String pack) throws Exception {
    ThreadReference thread = scope.runner();
    ReferenceType home = scope.type();
    if (home.classLoader() == null)
      throw new Refusal("This expression must be compiled, which needs a frame outside the JDK.");
    if (!home.classLoader().equals(javacsLoader)) {
      javac = new Javac(ClassPaths.of(program.vm, List.of(home)));
      javacsLoader = home.classLoader();
    }
    Map<String, String> parameters = parameters(scope, tree);
    if (!home.isPublic() && !pack.equals(Mirrors.packageOf(home.name()))) parameters.remove(THIS);
    String name = "DebugMcp" + Long.toHexString(System.nanoTime());
    Map<String, byte[]> classes;
    String statements = source(scope, pack, name, parameters, "void", expression + "\n;");
    try {
      classes =
          build(
              scope,
              name,
              tree instanceof BlockTree
                  ? statements
                  : source(
                      scope, pack, name, parameters, "Object", "return (" + expression + "\n);"));
    } catch (Refusal refusal) {
      if (!refusal.getMessage().matches(".*(\\bvoid\\b|illegal parenthesized).*")) throw refusal;
      classes = build(scope, name, statements);
    }
    for (Map.Entry<String, byte[]> each : classes.entrySet())
      define(thread, home.classLoader(), each.getKey(), each.getValue());
    ReferenceType type =
        program.invoker.load(thread, pack.isEmpty() ? name : pack + "." + name, home.classLoader());
    return new Loaded(type.methodsByName("$run").get(0), List.copyOf(parameters.keySet()));
  }

  /** Each round learns the types that the private members of the last had hidden. */
  private Map<String, byte[]> build(Scope scope, String name, String first) throws Exception {
    String source = first;
    for (int round = 0; ; round++) {
      Javac.Run run =
          javac.begin(List.of(Javac.source(name, source)), scope.type().majorVersion() - 44);
      String rewritten = new Access(run.task, scope, source).rewritten();
      if (rewritten.equals(source) || round == MAX_ROUNDS) {
        if (run.errors(false).isEmpty()) run.task.generate();
        if (!run.errors(false).isEmpty()) throw new Refusal(run.errors(false).get(0));
        return run.classes;
      }
      source = rewritten;
    }
  }

  /** By name, with their types. */
  private static Map<String, String> parameters(Scope scope, Tree expression) throws Exception {
    Set<String> used = new LinkedHashSet<>();
    Set<String> declared = new HashSet<>();
    new TreeScanner<Void, Void>() {
      @Override
      public Void visitIdentifier(IdentifierTree identifier, Void unused) {
        used.add(identifier.getName().toString());
        return null;
      }

      @Override
      public Void visitVariable(VariableTree variable, Void unused) {
        declared.add(variable.getName().toString());
        return super.visitVariable(variable, unused);
      }
    }.scan(expression, null);
    used.removeAll(declared);
    Map<String, String> parameters = new LinkedHashMap<>();
    if (scope.frame().thisObject() != null)
      parameters.put(THIS, Signatures.source(scope.type().signature(), null));
    for (String name : used) {
      Scope.Place place = scope.variable(name);
      if (place != null)
        parameters.put(name, Signatures.source(place.signature(), place.genericSignature()));
    }
    return parameters;
  }

  private String source(
      Scope scope,
      String pack,
      String name,
      Map<String, String> parameters,
      String result,
      String body)
      throws Exception {
    String own = Mirrors.packageOf(scope.type().name());
    StringBuilder text = new StringBuilder(pack.isEmpty() ? "" : "package " + pack + ";");
    List<String> imports = new ArrayList<>(Scope.ALWAYS_IMPORTED);
    if (!own.equals(pack) && !own.isEmpty()) imports.add(own + ".*");
    // Kotlin's may name functions.
    if (String.valueOf(program.session.sources.of(scope.type())).endsWith(".java"))
      imports.addAll(scope.imports());
    imports.forEach(imported -> text.append("import ").append(imported).append(';'));
    StringJoiner declared = new StringJoiner(", ");
    // javac reads a signature before it can be told that a private class may be named.
    StringBuilder locals = new StringBuilder();
    parameters.forEach(
        (parameter, type) -> {
          declared.add((Calls.primitive(type) == null ? "Object" : type) + " $_" + parameter);
          locals.append("final %s %s = (%1$s) $_%2$s;".formatted(type, parameter));
        });
    return text
        + "class "
        + name
        + " { static "
        + result
        + " $run("
        + declared
        + ") throws Throwable { "
        + locals
        + body
        + " }"
        + Access.HELPERS
        + "}";
  }

  private void define(ThreadReference thread, ClassLoaderReference loader, String name, byte[] code)
      throws Exception {
    VirtualMachine vm = program.vm;
    ArrayReference bytes =
        program.invoker.keep(
            ((ArrayType) vm.classesByName("byte[]").get(0)).newInstance(code.length));
    List<Value> values = new ArrayList<>();
    for (byte each : code) values.add(vm.mirrorOf(each));
    bytes.setValues(values);
    program.invoker.call(
        thread,
        loader,
        "defineClass",
        "(Ljava/lang/String;[BII)Ljava/lang/Class;",
        program.invoker.keep(vm.mirrorOf(name)),
        bytes,
        vm.mirrorOf(0),
        vm.mirrorOf(code.length));
  }
}
