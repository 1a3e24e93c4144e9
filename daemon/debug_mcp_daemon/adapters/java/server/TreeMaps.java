package debugmcp;

import static debugmcp.Mirrors.field;

import com.sun.jdi.BooleanValue;
import com.sun.jdi.DoubleValue;
import com.sun.jdi.FloatValue;
import com.sun.jdi.PrimitiveValue;
import com.sun.jdi.StringReference;
import com.sun.jdi.Value;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The nodes of a TreeMap, and of its views. */
final class TreeMaps {
  // A view does not know its size, so the whole map is read to find it.
  private static final int MAX_SEARCHED = 500;

  private TreeMaps() {}

  static Stream<Map<String, Value>> nodes(Value map, boolean descends) {
    String near = descends ? "right" : "left";
    String far = descends ? "left" : "right";
    return Stream.iterate(
            outermost(field(map, "root"), near), Objects::nonNull, node -> next(node, near, far))
        .map(Mirrors::fields);
  }

  static boolean isWhole(Value view) {
    return flag(view, "fromStart") && flag(view, "toEnd");
  }

  /** Null if the map is large, or only the program's own code could compare its keys. */
  static List<Map<String, Value>> within(Value view, boolean descends) {
    Value map = field(view, "m");
    Value bound = field(view, flag(view, "fromStart") ? "hi" : "lo");
    boolean isPlain = bound instanceof StringReference || Mirrors.isBox(bound);
    if (!isPlain || field(map, "comparator") != null || Mirrors.number(map, "size") > MAX_SEARCHED)
      return null;
    return nodes(map, descends)
        .filter(
            node ->
                flag(view, "fromStart")
                    || precedes(field(view, "lo"), node.get("key"), flag(view, "loInclusive")))
        .filter(
            node ->
                flag(view, "toEnd")
                    || precedes(node.get("key"), field(view, "hi"), flag(view, "hiInclusive")))
        .toList();
  }

  private static boolean precedes(Value first, Value second, boolean mayEqual) {
    int limit = mayEqual ? 1 : 0;
    if (first instanceof StringReference text)
      return text.value().compareTo(((StringReference) second).value()) < limit;
    PrimitiveValue a = (PrimitiveValue) Mirrors.unboxed(first);
    PrimitiveValue b = (PrimitiveValue) Mirrors.unboxed(second);
    return a instanceof DoubleValue || a instanceof FloatValue
        ? Double.compare(a.doubleValue(), b.doubleValue()) < limit
        : Long.compare(a.longValue(), b.longValue()) < limit;
  }

  private static boolean flag(Value view, String name) {
    return ((BooleanValue) field(view, name)).value();
  }

  private static Value outermost(Value node, String side) {
    Value child = field(node, side);
    return child == null ? node : outermost(child, side);
  }

  private static Value next(Value node, String near, String far) {
    if (field(node, far) != null) return outermost(field(node, far), near);
    Value child = node;
    Value parent = field(node, "parent");
    while (parent != null && child.equals(field(parent, far))) {
      child = parent;
      parent = field(parent, "parent");
    }
    return parent;
  }
}
