package debugmcp;

import com.sun.jdi.ArrayType;
import com.sun.jdi.Method;
import com.sun.jdi.Mirror;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.PrimitiveValue;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.Type;
import com.sun.jdi.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Chooses among overloads as Java does. */
record Calls(Scope scope) {
  private static final Map<String, Character> PRIMITIVES =
      Map.of(
          "boolean", 'Z', "char", 'C', "byte", 'B', "short", 'S', "int", 'I', "long", 'J', "float",
          'F', "double", 'D');

  /** With the name of its expression's type, or null if that is just its class or is not known. */
  record Typed(Value value, String type) {}

  private enum Phase {
    STRICT,
    BOXING,
    VARARGS
  }

  static Character primitive(String name) {
    return PRIMITIVES.get(name);
  }

  static List<Method> named(Mirror owner, String name) {
    ReferenceType type =
        owner instanceof ObjectReference object ? object.referenceType() : (ReferenceType) owner;
    if (type instanceof ArrayType)
      type = type.virtualMachine().classesByName("java.lang.Object").get(0);
    List<Method> methods =
        new ArrayList<>(name.equals("<init>") ? type.methods() : type.methodsByName(name));
    methods.removeIf(
        method ->
            !method.name().equals(name)
                || (owner instanceof ReferenceType
                    && !method.isStatic()
                    && !method.isConstructor()));
    // A bridge is all there is of a public method that a class inherits from a hidden one.
    List<Method> real = methods.stream().filter(method -> !method.isBridge()).toList();
    methods.removeIf(
        method ->
            method.isBridge()
                && real.stream()
                    .anyMatch(
                        other -> other.argumentTypeNames().equals(method.argumentTypeNames())));
    return methods;
  }

  Value call(Mirror owner, String name, List<Value> arguments) throws Exception {
    return call(owner, null, name, arguments.stream().map(it -> new Typed(it, null)).toList())
        .value();
  }

  Typed call(Mirror owner, String declared, String name, List<Typed> arguments) throws Exception {
    List<Method> all = named(owner, name);
    List<Method> visible =
        all.stream().filter(method -> declared == null || has(declared, method)).toList();
    Typed result = callBest(owner, visible, arguments);
    // Where javac would want a cast, the classes that the values turn out to have will do.
    if (result == null)
      result =
          callBest(owner, all, arguments.stream().map(it -> new Typed(it.value(), null)).toList());
    if (result != null) return result;
    String type =
        owner instanceof Value value
            ? Operators.typeName(value)
            : Mirrors.shortName(((Type) owner).name());
    throw new Refusal(
        type
            + " has no "
            + (name.equals("<init>") ? "constructor" : "method " + name)
            + "("
            + String.join(
                ", ", arguments.stream().map(it -> Operators.typeName(it.value())).toList())
            + ").");
  }

  /** Null if none fits. */
  private Typed callBest(Mirror owner, List<Method> methods, List<Typed> arguments)
      throws Exception {
    for (Phase phase : Phase.values()) {
      Method best = null;
      for (Method method : methods) {
        if (fits(method, arguments, phase) && (best == null || isNarrower(method, best)))
          best = method;
      }
      if (best == null) continue;
      List<Value> converted = new ArrayList<>();
      for (int at = 0; at < arguments.size(); at++)
        converted.add(convert(arguments.get(at).value(), parameter(best, at, phase)));
      boolean isKnown =
          !(best.isConstructor()
              || best.isBridge()
              || Signatures.isVariable(best.genericSignature()));
      return new Typed(
          scope.program().invoker.call(scope.runner(), owner, best, converted),
          isKnown ? best.returnTypeName() : null);
    }
    return null;
  }

  private boolean has(String type, Method method) {
    return scope.program().vm.classesByName(type).stream()
        .filter(ReferenceType::isPrepared)
        .flatMap(each -> each.methodsByName(method.name()).stream())
        .anyMatch(other -> other.argumentTypeNames().equals(method.argumentTypeNames()));
  }

  Value box(Value value) throws Exception {
    if (!(value instanceof PrimitiveValue)) return value;
    String box = boxOf(value);
    String signature = "(" + Operators.letter(value) + ")L" + box.replace('.', '/') + ";";
    return scope
        .program()
        .invoker
        .call(scope.runner(), scope.qualified(box), "valueOf", signature, value);
  }

  private Value convert(Value value, String type) throws Exception {
    return primitive(type) != null ? Operators.cast(value, primitive(type)) : box(value);
  }

  private static String boxOf(Value primitive) {
    String name = primitive.type().name();
    return "java.lang."
        + switch (name) {
          case "int" -> "Integer";
          case "char" -> "Character";
          default -> Character.toUpperCase(name.charAt(0)) + name.substring(1);
        };
  }

  private static String parameter(Method method, int at, Phase phase) {
    List<String> types = method.argumentTypeNames();
    if (phase != Phase.VARARGS || at < types.size() - 1) return types.get(at);
    return types.get(types.size() - 1).replaceFirst("(\\[]|\\.\\.\\.)$", "");
  }

  private boolean fits(Method method, List<Typed> arguments, Phase phase) throws Exception {
    int count = method.argumentTypeNames().size();
    if (phase == Phase.VARARGS
        ? !method.isVarArgs() || arguments.size() < count - 1
        : arguments.size() != count) return false;
    for (int at = 0; at < arguments.size(); at++) {
      if (!takes(parameter(method, at, phase), arguments.get(at), phase != Phase.STRICT))
        return false;
    }
    return true;
  }

  private boolean takes(String type, Typed typed, boolean mayBox) throws Exception {
    Value argument = typed.value();
    if (primitive(type) != null) {
      Value plain = mayBox ? Mirrors.unboxed(argument) : argument;
      return plain instanceof PrimitiveValue
          && Operators.widens(Operators.letter(plain), primitive(type));
    }
    if (argument instanceof PrimitiveValue)
      return mayBox && Mirrors.isA(scope.qualified(boxOf(argument)), type);
    if (typed.type() != null) return isWithin(typed.type(), type);
    return argument == null || Mirrors.isA(argument.type(), type);
  }

  private boolean isWithin(String from, String to) {
    if (primitive(from) != null && primitive(to) != null)
      return Operators.widens(primitive(from), primitive(to));
    return from.equals(to)
        || to.equals("java.lang.Object")
        || scope.program().vm.classesByName(from).stream().anyMatch(type -> Mirrors.isA(type, to));
  }

  private boolean isNarrower(Method method, Method other) {
    List<String> ours = method.argumentTypeNames();
    List<String> theirs = other.argumentTypeNames();
    for (int at = 0; at < Math.min(ours.size(), theirs.size()); at++) {
      if (!isWithin(ours.get(at), theirs.get(at))) return false;
    }
    return true;
  }
}
