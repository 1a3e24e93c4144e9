// Prints each variable as Java does, but with quotes around text.
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;

class values {
  enum Colour { RED, GREEN }

  record Point(int x, int y) {}

  record Line(Point from, Point to) {}

  static class Account {
    private final long id = 7;
    private double balance = 2.5;

    @Override
    public String toString() {
      return "Account{id=" + id + ", balance=" + balance + "}";
    }
  }

  static void show(String name, Object value) {
    String text = Arrays.deepToString(new Object[] {value});
    text = text.substring(1, text.length() - 1).replaceAll("cup|pot|jug", "\"$0\"");
    String mark = value instanceof CharSequence ? "\"" : value instanceof Character ? "'" : "";
    System.out.println(name + " = " + mark + text + mark);
  }

  public static void main(String[] args) {
    int small = -7;
    long large = Long.MIN_VALUE;
    byte octet = (byte) 200;
    double ratio = 0.1 + 0.2;
    float tenth = 0.1f;
    double huge = 1e300;
    double undefined = Double.NaN;
    boolean flag = true;
    char letter = 'x';
    Integer boxed = 1000;
    Object nothing = null;
    String text = "two words";
    String empty = "";
    Colour colour = Colour.GREEN;
    Point point = new Point(1, -2);
    Line line = new Line(point, new Point(3, 4));
    Account account = new Account();
    Optional<Point> some = Optional.of(point);
    Optional<Point> none = Optional.empty();
    int[] numbers = {1, 2, 3};
    int[][] grid = {{1}, {}, {2, 3}};
    List<Integer> list = new ArrayList<>(Arrays.asList(5, null, 7, 8));
    List<Integer> part = list.subList(1, 3);
    List<Integer> one = List.of(1);
    List<Integer> fixed = List.of(1, 2, 3);
    List<Integer> linked = new LinkedList<>(list);
    List<Integer> guarded = Collections.unmodifiableList(list);
    List<Integer> copying = new CopyOnWriteArrayList<>(list);
    Deque<Integer> deque = new ArrayDeque<>(fixed);
    Queue<Integer> heap = new PriorityQueue<>(List.of(9, 4, 6, 1));
    Set<Integer> hashed = new HashSet<>(List.of(33, 1, 17, 100));
    Set<Integer> ordered = new LinkedHashSet<>(List.of(33, 1, 17));
    Set<Integer> sorted = new TreeSet<>(hashed);
    Set<Colour> colours = EnumSet.allOf(Colour.class);
    Map<String, Integer> stock = new HashMap<>(Map.of("cup", 2, "pot", 1, "jug", 5));
    Map<String, Integer> tree = new TreeMap<>(stock);
    Map<String, Integer> recent = new LinkedHashMap<>(tree);
    Map<String, Integer> shared = new ConcurrentHashMap<>(stock);
    Map<Colour, List<Point>> drawn = new EnumMap<>(Map.of(colour, List.of(point)));
    Set<String> keys = stock.keySet();
    Map<String, Integer> bare = Map.of();
    Map.Entry<String, Integer> entry = stock.entrySet().iterator().next();
    Set<Integer> pair = Set.of(1, 2);
    Set<Integer> drawnSet = Set.of(1, 2, 3, 4, 5);
    Map<String, Integer> drawnMap = Map.of("cup", 1, "pot", 2, "jug", 3);
    Object drawnKeys = drawnMap.keySet();
    Object drawnValues = drawnMap.values();
    Object drawnEntries = drawnMap.entrySet();
    TreeMap<Integer, Integer> ranks = new TreeMap<>(Map.of(1, 9, 2, 8, 3, 7, 4, 6, 5, 5));
    Object falling = ranks.descendingMap();
    Object treeKeys = ranks.keySet();
    Object treeValues = ranks.values();
    Object middle = ranks.subMap(2, 4);
    Object top = ranks.descendingMap().headMap(3).entrySet();
    Object late = new TreeSet<>(keys).tailSet("jug");
    Object entries = stock.entrySet();
    BigDecimal money = new BigDecimal("12.50");
    LocalDate day = LocalDate.of(2024, 2, 29);
    StringBuilder builder = new StringBuilder("so far");
    AtomicInteger counter = new AtomicInteger(4);
    String long_text = "0123456789".repeat(900) + "end";
    deque.addFirst(0);
    System.out.flush(); // STOP
    show("small", small);
    show("large", large);
    show("octet", octet);
    show("ratio", ratio);
    show("tenth", tenth);
    show("huge", huge);
    show("undefined", undefined);
    show("flag", flag);
    show("letter", letter);
    show("boxed", boxed);
    show("nothing", nothing);
    show("text", text);
    show("empty", empty);
    show("colour", colour);
    show("point", point);
    show("line", line);
    show("account", account);
    show("some", some);
    show("none", none);
    show("numbers", numbers);
    show("grid", grid);
    show("list", list);
    show("part", part);
    show("one", one);
    show("fixed", fixed);
    show("linked", linked);
    show("guarded", guarded);
    show("copying", copying);
    show("deque", deque);
    show("heap", heap);
    show("hashed", hashed);
    show("ordered", ordered);
    show("sorted", sorted);
    show("colours", colours);
    show("stock", stock);
    show("tree", tree);
    show("recent", recent);
    show("shared", shared);
    show("drawn", drawn);
    show("keys", keys);
    show("bare", bare);
    show("entry", entry);
    show("pair", pair);
    show("drawnSet", drawnSet);
    show("drawnMap", drawnMap);
    show("drawnKeys", drawnKeys);
    show("drawnValues", drawnValues);
    show("drawnEntries", drawnEntries);
    show("ranks", ranks);
    show("falling", falling);
    show("treeKeys", treeKeys);
    show("treeValues", treeValues);
    show("middle", middle);
    show("top", top);
    show("late", late);
    show("entries", entries);
    show("money", money);
    show("day", day);
    show("builder", builder);
    show("counter", counter);
    show("long_text", long_text);
  }
}
