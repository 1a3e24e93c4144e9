package debugmcp;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.Field;
import com.sun.jdi.LocalVariable;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.StringReference;
import com.sun.jdi.Type;
import com.sun.jdi.Value;
import com.sun.jdi.VoidValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Scopes, variables and their children, by references that last until the program goes on. */
final class Variables {
  private static final int MAX_CHILDREN = 10_000;

  private record Statics(ReferenceType type) {}

  private final Program program;
  private final Map<Integer, Object> known = new HashMap<>();
  private int lastReference;

  Variables(Program program) {
    this.program = program;
  }

  void forget() {
    known.clear();
  }

  Json scopes(Scope scope) throws Exception {
    return Json.of(
        "scopes",
        List.of(
            Json.of("name", "Locals", "variablesReference", refer(scope)),
            Json.of("name", "Statics", "variablesReference", refer(new Statics(scope.type())))));
  }

  Json result(Value value) {
    if (value instanceof VoidValue) return Json.of("result", "", "variablesReference", 0);
    Json described = describe("result", value);
    return described.put("result", described.text("value"));
  }

  Json text(Json arguments) {
    StringReference text = (StringReference) find(arguments);
    int length = Mirrors.length(text);
    return Json.of(
        "text",
        Mirrors.substring(
            text, arguments.number("start", 0), Math.min(length, arguments.number("end", 0))),
        "length",
        length);
  }

  Json children(Json arguments) throws Exception {
    Object parent = find(arguments);
    Map<String, Value> named = new LinkedHashMap<>();
    List<Json> children = new ArrayList<>();
    Containers.Items items =
        parent instanceof ObjectReference object ? Containers.of(object) : null;
    if (parent instanceof Scope scope) locals(scope, named);
    else if (parent instanceof Statics statics) statics(statics.type(), true, named);
    else if (items != null && !"named".equals(arguments.text("filter"))) {
      int at = arguments.number("start", 0);
      for (Containers.Item item :
          items.page(at, Math.min(MAX_CHILDREN, arguments.number("count", MAX_CHILDREN)))) {
        children.add(
            describe(
                "[" + (items.isMap() ? program.previews.of(item.key()) : at++) + "]",
                item.value()));
      }
    } else {
      ObjectReference object = (ObjectReference) parent;
      List<Field> fields = items == null ? Previews.fields(object) : ownFields(object);
      Map<Field, Value> values = object.getValues(fields);
      fields.forEach(field -> named.put(field.name(), values.get(field)));
    }
    named.forEach((name, value) -> children.add(describe(name, value)));
    return Json.of("variables", children);
  }

  /** Those that a subclass adds to one of the JDK's collections. */
  private static List<Field> ownFields(ObjectReference container) {
    List<Field> fields = Previews.fields(container);
    fields.removeIf(field -> field.declaringType().name().startsWith("java."));
    return fields;
  }

  /** All are read before any is described, which may run code and so end the frame's validity. */
  private void locals(Scope scope, Map<String, Value> named) throws Exception {
    StackFrame frame = scope.frame();
    boolean isOwn = program.session.sources.of(frame.location()) != null;
    Stepper.Result result = program.stepper.result;
    if (result != null
        && scope.thread().equals(program.current)
        && !(result.value() instanceof ObjectReference object && object.isCollected()))
      named.put("(return) " + result.method(), result.value());
    if (frame.location().method().isNative()) return;
    if (scope.isReplaced()) throw new Refusal(Scope.REPLACED + ", so its locals are gone.");
    if (frame.thisObject() != null) named.put("this", frame.thisObject());
    try {
      List<LocalVariable> variables = new ArrayList<>(frame.visibleVariables());
      variables.sort(null);
      Map<LocalVariable, Value> values = frame.getValues(variables);
      for (LocalVariable variable : variables) {
        // Kotlin marks inlined code with these.
        if (!variable.name().startsWith("$i$")) named.put(variable.name(), values.get(variable));
      }
    } catch (AbsentInformationException none) {
      boolean hasNone =
          frame.location().method().argumentTypeNames().isEmpty()
              && scope.type().methods().stream().anyMatch(Variables::namesItsLocals);
      if (isOwn && !hasNone && !frame.location().method().isSynthetic())
        throw new Refusal(
            scope.type().name() + " was compiled without their names. Compile it with javac -g");
      int at = 0;
      for (Value argument : frame.getArgumentValues()) named.put("arg" + at++, argument);
    }
    if (isOwn) statics(scope.type(), false, named);
  }

  private static boolean namesItsLocals(Method method) {
    try {
      return !method.variables().isEmpty();
    } catch (AbsentInformationException none) {
      return false;
    }
  }

  private static void statics(ReferenceType type, boolean withFinals, Map<String, Value> named) {
    List<Field> fields = new ArrayList<>(type.fields());
    fields.removeIf(
        field -> !field.isStatic() || field.isSynthetic() || (field.isFinal() && !withFinals));
    Map<Field, Value> values = fields.isEmpty() ? Map.of() : type.getValues(fields);
    for (Field field : fields) {
      if (!named.containsKey(field.name())) named.put(field.name(), values.get(field));
    }
  }

  private Json describe(String name, Value value) {
    Json described =
        Json.of("name", name, "value", program.previews.of(value), "variablesReference", 0);
    if (value != null) described.put("type", typeName(value.type()));
    if (value instanceof StringReference) described.put("textReference", refer(value));
    if (program.previews.isLeaf(value)) return described;
    ObjectReference object = (ObjectReference) value;
    Containers.Items items = Containers.of(object);
    int fields = (items == null ? Previews.fields(object) : ownFields(object)).size();
    if (items != null)
      described
          .put("indexedVariables", items.size())
          .put("namedVariables", fields)
          .put("isKeyed", items.isMap());
    return described.put(
        "variablesReference", fields > 0 || (items != null && items.size() > 0) ? refer(value) : 0);
  }

  /** `List`, for one whose class is the JDK's own secret. */
  private static String typeName(Type type) {
    if (type.name().startsWith("java.util.") && type.name().contains("$")) {
      for (String kind : List.of("List", "Set", "Map", "Collection", "Map$Entry")) {
        if (Mirrors.isA(type, "java.util." + kind)) return Mirrors.shortName(kind);
      }
    }
    return Mirrors.shortName(type.name());
  }

  private int refer(Object what) {
    known.put(++lastReference, what);
    return lastReference;
  }

  private Object find(Json arguments) {
    Object found = known.get(arguments.number("variablesReference", 0));
    if (found == null) throw new Refusal("That variable is of an earlier stop.");
    return found;
  }
}
