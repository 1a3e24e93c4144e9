package debugmcp;

import static debugmcp.Mirrors.field;
import static debugmcp.Mirrors.number;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.BooleanValue;
import com.sun.jdi.ClassType;
import com.sun.jdi.LongValue;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The items of arrays and of the JDK's collections, read from their fields in the order of their
 * iterators.
 */
final class Containers {
  private static final int CHUNK = 256;

  record Item(Value key, Value value) {}

  record Items(int size, boolean isMap, BiFunction<Integer, Integer, List<Item>> reader) {
    List<Item> page(int start, int count) {
      int length = Math.min(count, size - start);
      return length <= 0 ? List.of() : reader.apply(start, length);
    }
  }

  private Containers() {}

  /** Null for anything else, and for a layout that is not the one known here. */
  static Items of(ObjectReference object) {
    if (object instanceof ArrayReference array) return ofArray(array, 0, array.length());
    try {
      for (ClassType type = (ClassType) object.referenceType();
          type != null;
          type = type.superclass()) {
        Items items =
            type.name().startsWith("java.util.") ? ofJdk(object, type.name().substring(10)) : null;
        if (items != null) return items;
      }
      return null;
    } catch (ClassCastException | NullPointerException unknownLayout) {
      return null;
    }
  }

  static List<Value> slice(Value array, int start, int count) {
    return count == 0 ? List.of() : ((ArrayReference) array).getValues(start, count);
  }

  private static Items ofJdk(ObjectReference it, String type) {
    return switch (type) {
      case "ArrayList" -> ofArray(field(it, "elementData"), 0, number(it, "size"));
      case "ArrayList$SubList" ->
          ofArray(field(it, "root", "elementData"), number(it, "offset"), number(it, "size"));
      case "Vector" -> ofArray(field(it, "elementData"), 0, number(it, "elementCount"));
      case "PriorityQueue" -> ofArray(field(it, "queue"), 0, number(it, "size"));
      case "Arrays$ArrayList" -> inner(it, "a");
      case "concurrent.CopyOnWriteArrayList" -> inner(it, "array");
      case "concurrent.CopyOnWriteArraySet" -> inner(it, "al");
      case "ImmutableCollections$ListN" -> inner(it, "elements");
      case "Collections$UnmodifiableCollection", "Collections$SynchronizedCollection" ->
          inner(it, "c");
      case "Collections$UnmodifiableMap", "Collections$SynchronizedMap" -> inner(it, "m");
      case "Collections$EmptyList", "Collections$EmptySet" -> ofValues(List.of());
      case "Collections$EmptyMap" -> walked(0, true, Stream::empty);
      case "Collections$SingletonList", "Collections$SingletonSet" ->
          ofValues(Collections.singletonList(field(it, "element")));
      case "Collections$SingletonMap" ->
          walked(1, true, () -> Stream.of(new Item(field(it, "k"), field(it, "v"))));
      case "ImmutableCollections$Map1" ->
          walked(1, true, () -> Stream.of(new Item(field(it, "k0"), field(it, "v0"))));
      case "ImmutableCollections$List12", "ImmutableCollections$Set12" -> {
        Value second = field(it, "e1");
        boolean isAlone = second == null || second.equals(setting(it, "EMPTY"));
        if (isAlone) yield ofValues(List.of(field(it, "e0")));
        boolean isTurned = type.endsWith("Set12") && isReversed(it);
        yield ofValues(
            isTurned ? List.of(second, field(it, "e0")) : List.of(field(it, "e0"), second));
      }
      case "ImmutableCollections$SetN" -> salted(it, "elements", 1);
      case "ImmutableCollections$MapN" -> salted(it, "table", 2);
      case "LinkedList" ->
          walked(
              number(it, "size"),
              false,
              () ->
                  chain(field(it, "first"), "next").map(node -> new Item(null, node.get("item"))));
      case "ArrayDeque" -> deque(it);
      case "LinkedHashMap" ->
          map(number(it, "size"), "value", () -> chain(field(it, "head"), "after"));
      case "HashMap" ->
          map(
              number(it, "size"),
              "value",
              () -> filled(field(it, "table")).flatMap(bin -> chain(bin, "next")));
      case "TreeMap" -> map(number(it, "size"), "value", () -> TreeMaps.nodes(it, false));
      case "TreeMap$AscendingSubMap" -> subMap(it, false);
      case "TreeMap$DescendingSubMap" -> subMap(it, true);
      case "concurrent.ConcurrentHashMap" -> concurrent(it);
      case "RegularEnumSet" -> enumSet(it);
      case "EnumMap" -> enumMap(it);
      case "HashSet", "concurrent.ConcurrentHashMap$KeySetView" ->
          part(inner(it, "map"), Item::key);
      case "TreeSet", "TreeMap$KeySet" -> part(inner(it, "m"), Item::key);
      case "HashMap$KeySet", "LinkedHashMap$LinkedKeySet", "EnumMap$KeySet", "AbstractMap$1" ->
          part(inner(it, "this$0"), Item::key);
      case "HashMap$Values",
          "LinkedHashMap$LinkedValues",
          "TreeMap$Values",
          "EnumMap$Values",
          "AbstractMap$2" ->
          part(inner(it, "this$0"), Item::value);
      case "concurrent.ConcurrentHashMap$ValuesView" -> part(inner(it, "map"), Item::value);
      case "concurrent.ConcurrentHashMap$EntrySetView" -> inner(it, "map");
      case "HashMap$EntrySet",
          "LinkedHashMap$LinkedEntrySet",
          "TreeMap$EntrySet",
          "TreeMap$NavigableSubMap$EntrySetView",
          "EnumMap$EntrySet",
          "ImmutableCollections$MapN$1" ->
          inner(it, "this$0");
      default -> null;
    };
  }

  private interface Walk<T> {
    Stream<T> start();
  }

  private static Items inner(Value wrapper, String name) {
    return field(wrapper, name) instanceof ObjectReference wrapped ? of(wrapped) : null;
  }

  private static Items ofArray(Value array, int offset, int size) {
    return new Items(size, false, (start, count) -> items(slice(array, offset + start, count)));
  }

  private static Items ofValues(List<Value> values) {
    return new Items(
        values.size(), false, (start, count) -> items(values.subList(start, start + count)));
  }

  private static List<Item> items(List<Value> values) {
    List<Item> items = new ArrayList<>();
    for (Value value : values) items.add(new Item(null, value));
    return items;
  }

  private static Items walked(int size, boolean isMap, Walk<Item> walk) {
    return new Items(size, isMap, (start, count) -> walk.start().skip(start).limit(count).toList());
  }

  private static Items map(int size, String valueField, Walk<Map<String, Value>> nodes) {
    return new Items(
        size,
        true,
        (start, count) ->
            nodes
                .start()
                .skip(start)
                .limit(count)
                .map(node -> new Item(node.get("key"), node.get(valueField)))
                .toList());
  }

  private static Items part(Items map, Function<Item, Value> part) {
    return map == null
        ? null
        : new Items(
            map.size(),
            false,
            (start, count) -> items(map.page(start, count).stream().map(part).toList()));
  }

  private static Stream<Map<String, Value>> chain(Value first, String link) {
    return Stream.iterate(
        Mirrors.fields(first), Objects::nonNull, node -> Mirrors.fields(node.get(link)));
  }

  /** What is not null in an array, which is read only as far as it is needed. */
  private static Stream<Value> filled(Value array) {
    int length = array == null ? 0 : ((ArrayReference) array).length();
    return IntStream.iterate(0, at -> at < length, at -> at + CHUNK)
        .boxed()
        .flatMap(at -> slice(array, at, Math.min(CHUNK, length - at)).stream())
        .filter(Objects::nonNull);
  }

  /** Set.of and Map.of begin at a slot, and go in a direction, that each JVM draws by lot. */
  private static Items salted(ObjectReference it, String name, int width) {
    ArrayReference table = (ArrayReference) field(it, name);
    int slots = table.length() / width;
    int origin = (int) (((LongValue) setting(it, "SALT32L")).value() * slots >>> 32);
    int stride = isReversed(it) ? 1 : -1;
    return walked(
        number(it, "size"),
        width == 2,
        () ->
            IntStream.rangeClosed(1, slots)
                .mapToObj(
                    at -> slice(table, width * Math.floorMod(origin + stride * at, slots), width))
                .filter(slot -> slot.get(0) != null)
                .map(slot -> new Item(slot.get(0), slot.get(width - 1))));
  }

  private static boolean isReversed(ObjectReference immutable) {
    return ((BooleanValue) setting(immutable, "REVERSE")).value();
  }

  private static Value setting(ObjectReference immutable, String name) {
    ReferenceType owner =
        immutable.virtualMachine().classesByName("java.util.ImmutableCollections").get(0);
    return owner.fieldByName(name) == null ? null : owner.getValue(owner.fieldByName(name));
  }

  private static Items subMap(Value view, boolean descends) {
    Value whole = field(view, "m");
    if (TreeMaps.isWhole(view))
      return map(number(whole, "size"), "value", () -> TreeMaps.nodes(whole, descends));
    List<Map<String, Value>> nodes = TreeMaps.within(view, descends);
    return nodes == null ? null : map(nodes.size(), "value", nodes::stream);
  }

  private static Items deque(Value deque) {
    ArrayReference ring = (ArrayReference) field(deque, "elements");
    int head = number(deque, "head");
    int size = Math.floorMod(number(deque, "tail") - head, ring.length());
    return new Items(
        size,
        false,
        (start, count) ->
            items(
                IntStream.range(start, start + count)
                    .mapToObj(at -> ring.getValue((head + at) % ring.length()))
                    .toList()));
  }

  private static Items concurrent(Value map) {
    if (field(map, "nextTable") != null) return null; // it is being resized
    int size =
        number(map, "baseCount")
            + filled(field(map, "counterCells")).mapToInt(cell -> number(cell, "value")).sum();
    return map(
        size,
        "val",
        () ->
            filled(field(map, "table"))
                .flatMap(
                    bin ->
                        chain(
                            bin.type().name().endsWith("TreeBin") ? field(bin, "first") : bin,
                            "next")));
  }

  private static Items enumMap(Value map) {
    List<Value> keys = ((ArrayReference) field(map, "keyUniverse")).getValues();
    List<Value> values = ((ArrayReference) field(map, "vals")).getValues();
    Value nothing = field(map, "NULL");
    return walked(
        number(map, "size"),
        true,
        () ->
            IntStream.range(0, keys.size())
                .filter(at -> values.get(at) != null)
                .mapToObj(
                    at ->
                        new Item(
                            keys.get(at), values.get(at).equals(nothing) ? null : values.get(at))));
  }

  private static Items enumSet(Value set) {
    List<Value> all = ((ArrayReference) field(set, "universe")).getValues();
    long bits = ((LongValue) field(set, "elements")).value();
    return ofValues(
        IntStream.range(0, all.size())
            .filter(at -> (bits >>> at & 1) != 0)
            .mapToObj(all::get)
            .toList());
  }
}
