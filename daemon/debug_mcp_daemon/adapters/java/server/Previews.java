package debugmcp;

import com.sun.jdi.CharValue;
import com.sun.jdi.ClassObjectReference;
import com.sun.jdi.Field;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StringReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A value in one line, as Java prints it. None of the program's own code runs, not even toString.
 */
final class Previews {
  private static final int WIDTH = 210;
  private static final int MAX_ITEMS = 70;
  private static final int MAX_DEPTH = 4;
  private static final int MAX_CONSTANTS = 4096;
  // More are the workings of a stream or a pool, which say nothing at a glance.
  private static final int MAX_JDK_FIELDS = 4;
  // Exactly these classes of the JDK print themselves without calling any other.
  private static final Pattern PRINTS_ITSELF =
      Pattern.compile(
          "java\\.(time\\.\\w+|math\\.Big\\w+|lang\\.StringBuilder|util\\.(UUID|Date|Locale|Currency|BitSet|regex\\.Pattern|Optional(Int|Long|Double)|concurrent\\.atomic\\.(Atomic(Integer|Long|Boolean)|LongAdder))|net\\.URI|io\\.File)|sun\\.nio\\.fs\\.\\w+Path");

  private final Program program;
  // Strings and boxes never change, and each step would read them again.
  private final Map<Value, String> constants = new HashMap<>();

  Previews(Program program) {
    this.program = program;
  }

  String of(Value value) {
    StringBuilder out = new StringBuilder();
    write(value, out, new ArrayList<>());
    return out.toString();
  }

  /** Whether its text is all there is to it. */
  boolean isLeaf(Value value) {
    if (!(value instanceof ObjectReference object) || Mirrors.isBox(value)) return true;
    if (object.type().name().equals("java.util.Optional"))
      return Mirrors.field(object, "value") == null;
    return object instanceof StringReference
        || object instanceof ClassObjectReference
        || isEnum(object)
        || printsItself(object);
  }

  static List<Field> fields(ObjectReference object) {
    List<Field> fields = new ArrayList<>();
    for (Field field : object.referenceType().visibleFields()) {
      if (!field.isStatic() && !field.name().startsWith("this$")) fields.add(field);
    }
    // A superclass's come first, and each class's in the order of its source.
    List<String> ancestry = Mirrors.ancestry(object.type());
    fields.sort(
        Comparator.comparing((Field field) -> -ancestry.indexOf(field.declaringType().name()))
            .thenComparing(field -> field.declaringType().fields().indexOf(field)));
    return fields;
  }

  static String quote(String text, char mark) {
    StringBuilder out = new StringBuilder().append(mark);
    text.codePoints()
        .forEach(
            c -> {
              int named = "\n\r\t\b\f\\".indexOf(c);
              if (named >= 0) out.append('\\').append("nrtbf\\".charAt(named));
              else if (c == mark) out.append('\\').append(mark);
              else if (Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE)
                out.append(String.format("\\u%04x", c));
              else out.appendCodePoint(c);
            });
    return out.append(mark).toString();
  }

  private void write(Value value, StringBuilder out, List<ObjectReference> outer) {
    String known = constants.get(value);
    if (known != null) {
      out.append(known);
      return;
    }
    int start = out.length();
    read(value, out, outer);
    if (constants.size() == MAX_CONSTANTS) constants.clear();
    if (value instanceof StringReference || Mirrors.isBox(value))
      constants.put(value, out.substring(start));
  }

  private void read(Value boxed, StringBuilder out, List<ObjectReference> outer) {
    Value value = Mirrors.unboxed(boxed);
    if (value instanceof CharValue letter) out.append(quote(String.valueOf(letter.value()), '\''));
    else if (!(value instanceof ObjectReference object)) out.append(value);
    else if (object instanceof StringReference text) {
      int length = Mirrors.length(text);
      out.append(quote(Mirrors.substring(text, 0, Math.min(length, WIDTH)), '"'))
          .append(length > WIDTH ? "..." : "");
    } else if (object instanceof ClassObjectReference type)
      out.append(type.reflectedType().name()).append(".class");
    else if (isEnum(object)) out.append(enumName(object));
    else if (printsItself(object) && printed(object) instanceof StringReference text) {
      if (object.type().name().equals("java.lang.StringBuilder")) read(text, out, outer);
      else out.append(Mirrors.substring(text, 0, Math.min(Mirrors.length(text), 10 * WIDTH)));
    } else if (outer.contains(object) || outer.size() >= MAX_DEPTH)
      out.append(Mirrors.simpleName(object.type().name())).append("{...}");
    else {
      outer.add(object);
      writeParts(object, out, outer);
      outer.remove(outer.size() - 1);
    }
  }

  private void writeParts(ObjectReference object, StringBuilder out, List<ObjectReference> outer) {
    String name = Mirrors.simpleName(object.type().name());
    Containers.Items items = Containers.of(object);
    if (items != null) {
      // An entry set has keys too.
      boolean isMap = items.isMap() && Mirrors.isA(object.type(), "java.util.Map");
      writeItems(items, out.append(isMap ? '{' : '['), outer);
      out.append(isMap ? '}' : ']');
    } else if (object.type().name().equals("java.util.Optional")) {
      Value content = Mirrors.field(object, "value");
      out.append(content == null ? "Optional.empty" : "Optional[");
      if (content != null) write(content, out, outer);
      if (content != null) out.append(']');
    } else if (Mirrors.isA(object.type(), "java.lang.Throwable"))
      out.append(Failures.describe(null, null, object));
    else if (object instanceof ThreadReference thread)
      out.append("Thread[").append(thread.name()).append(']');
    else if (isJdks(object)
        && Mirrors.isA(object.type(), "java.util.Map$Entry")
        && object.referenceType().fieldByName("key") != null) {
      write(Mirrors.field(object, "key"), out, outer);
      write(
          Mirrors.field(
              object, object.referenceType().fieldByName("val") == null ? "value" : "val"),
          out.append('='),
          outer);
    } else if (isJdks(object) && fields(object).size() > MAX_JDK_FIELDS)
      out.append(name).append("{...}");
    else {
      boolean isRecord = Mirrors.isA(object.type(), "java.lang.Record");
      List<Field> fields = fields(object);
      Map<Field, Value> values = object.getValues(fields);
      out.append(name).append(isRecord ? '[' : '{');
      for (Field field : fields) {
        if (!makeRoom(out, field == fields.get(0))) break;
        write(values.get(field), out.append(field.name()).append('='), outer);
      }
      out.append(isRecord ? ']' : '}');
    }
  }

  private void writeItems(Containers.Items items, StringBuilder out, List<ObjectReference> outer) {
    // Each takes three characters at least, so a longer page could not be shown.
    List<Containers.Item> page =
        items.page(
            0,
            Math.min(MAX_ITEMS, 2 + Math.max(0, WIDTH - out.length()) / (items.isMap() ? 5 : 3)));
    int shown = 0;
    for (; shown < page.size() && makeRoom(out, shown == 0); shown++) {
      if (items.isMap()) write(page.get(shown).key(), out, outer);
      write(page.get(shown).value(), out.append(items.isMap() ? "=" : ""), outer);
    }
    out.append(shown == page.size() && shown < items.size() ? ", ..." : "");
  }

  private static boolean makeRoom(StringBuilder out, boolean isFirst) {
    boolean hasRoom = out.length() < WIDTH;
    out.append(isFirst ? "" : ", ").append(hasRoom ? "" : "...");
    return hasRoom;
  }

  private static boolean isJdks(ObjectReference object) {
    return object.referenceType().classLoader() == null;
  }

  private static boolean isEnum(ObjectReference object) {
    return Mirrors.isA(object.type(), "java.lang.Enum");
  }

  /** An enum may have a field of its own called `name`. */
  private static String enumName(ObjectReference constant) {
    ReferenceType base = constant.virtualMachine().classesByName("java.lang.Enum").get(0);
    return constant.getValue(base.fieldByName("name")) instanceof StringReference name
        ? name.value()
        : "?";
  }

  private boolean printsItself(ObjectReference object) {
    return program.current != null && PRINTS_ITSELF.matcher(object.type().name()).matches();
  }

  private Value printed(ObjectReference object) {
    return program.invoker.tryCall(
        program.current, object, "toString", "()Ljava/lang/String;", null);
  }
}
