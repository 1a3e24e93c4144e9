package debugmcp;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.ArrayReference;
import com.sun.jdi.ArrayType;
import com.sun.jdi.ByteValue;
import com.sun.jdi.CharValue;
import com.sun.jdi.ClassNotLoadedException;
import com.sun.jdi.ClassType;
import com.sun.jdi.Field;
import com.sun.jdi.InterfaceType;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.PrimitiveValue;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StringReference;
import com.sun.jdi.Type;
import com.sun.jdi.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reading the program's objects and classes, without running any code. */
final class Mirrors {
  private static final Set<String> BOXES =
      Set.of(
          "java.lang.Boolean",
          "java.lang.Character",
          "java.lang.Byte",
          "java.lang.Short",
          "java.lang.Integer",
          "java.lang.Long",
          "java.lang.Float",
          "java.lang.Double");

  private Mirrors() {}

  /** Follows fields. Null if one is null or missing. */
  static Value field(Value start, String... names) {
    Value value = start;
    for (String name : names) {
      if (!(value instanceof ObjectReference object)) return null;
      Field field = object.referenceType().fieldByName(name);
      value = field == null ? null : object.getValue(field);
    }
    return value;
  }

  /** All of them in one round trip, by name. Null for null. */
  static Map<String, Value> fields(Value value) {
    if (!(value instanceof ObjectReference object)) return null;
    List<Field> fields = new ArrayList<>(object.referenceType().visibleFields());
    fields.removeIf(Field::isStatic);
    Map<String, Value> named = new HashMap<>();
    object.getValues(fields).forEach((field, held) -> named.put(field.name(), held));
    return named;
  }

  static int number(Value object, String name) {
    return ((PrimitiveValue) field(object, name)).intValue();
  }

  static String string(Value object, String... names) {
    return field(object, names) instanceof StringReference text ? text.value() : null;
  }

  static Value unboxed(Value value) {
    return isBox(value) ? field(value, "value") : value;
  }

  static boolean isBox(Value value) {
    return value instanceof ObjectReference && BOXES.contains(value.type().name());
  }

  static int length(StringReference text) {
    int units = ((ArrayReference) field(text, "value")).length();
    return field(text, "coder") instanceof ByteValue coder ? units >> coder.value() : units;
  }

  /** Only this part of a long string crosses the wire. */
  static String substring(StringReference text, int start, int end) {
    if (start >= end) return "";
    ArrayReference units = (ArrayReference) field(text, "value");
    if (units.length() < 1 << 16) return text.value().substring(start, end);
    boolean isWide = field(text, "coder") instanceof ByteValue coder && coder.value() == 1;
    int width = isWide ? 2 : 1;
    List<Value> read = units.getValues(start * width, (end - start) * width);
    StringBuilder part = new StringBuilder();
    for (int i = 0; i < read.size(); i += width) {
      int low =
          read.get(i) instanceof CharValue c ? c.value() : ((ByteValue) read.get(i)).value() & 0xff;
      part.append((char) (isWide ? low | ((ByteValue) read.get(i + 1)).value() << 8 : low));
    }
    return part.toString();
  }

  /** Its own name, and those of its superclasses and interfaces. */
  static List<String> ancestry(Type type) {
    List<String> names = new ArrayList<>(List.of(type.name()));
    if (type instanceof ClassType own) {
      for (ClassType base = own.superclass(); base != null; base = base.superclass())
        names.add(base.name());
      own.allInterfaces().forEach(each -> names.add(each.name()));
    } else if (type instanceof InterfaceType own) {
      own.superinterfaces().forEach(each -> names.addAll(ancestry(each)));
    }
    return names;
  }

  static boolean isA(Type type, String name) {
    if (name.equals(type.name())) return true;
    if (!(type instanceof ReferenceType)) return false;
    if (name.equals("java.lang.Object")) return true;
    if (!(type instanceof ArrayType array)) return ancestry(type).contains(name);
    if (!name.endsWith("[]"))
      return name.equals("java.lang.Cloneable") || name.equals("java.io.Serializable");
    try {
      return isA(array.componentType(), name.substring(0, name.length() - 2));
    } catch (ClassNotLoadedException unknown) {
      return name.equals("java.lang.Object[]");
    }
  }

  static String packageOf(String name) {
    return name.substring(0, Math.max(0, name.lastIndexOf('.')));
  }

  /** Without its package. */
  static String shortName(String name) {
    int hidden = name.indexOf("$$Lambda");
    if (hidden >= 0) return "lambda";
    return name.substring(name.lastIndexOf('.') + 1).replaceAll("\\$(?=\\p{Alpha})", ".");
  }

  /** Without its outer classes either. */
  static String simpleName(String name) {
    String inner = shortName(name);
    return inner.substring(inner.lastIndexOf('.') + 1).replaceFirst(".*\\$\\d+(?=\\p{Alpha})", "");
  }

  static List<Location> lines(Method method) {
    try {
      return method.allLineLocations();
    } catch (AbsentInformationException none) {
      return List.of();
    }
  }
}
