// Each `if` says in which rounds its condition holds.
import java.util.List;
import java.util.Map;

class conditions {
  private static final int LIMIT = 2;

  enum Colour { RED, GREEN }

  static class Order {
    private List<Integer> items;

    Order(int size) { items = List.of(1, 2, 3).subList(0, size); }

    private boolean isBig() { return items.size() > 1; }
  }

  static void held(int round) {
    System.out.println("held " + new Throwable().getStackTrace()[1].getLineNumber() + " " + round);
  }

  static void check(int round, Order order, String word) {
    int n = round % 3;
    boolean flag = n == 1;
    char letter = "abc".charAt(n);
    double ratio = n / 4.0;
    Integer boxed = 1000 + n;
    Object thing = flag ? word : n;
    Colour colour = Colour.values()[round % 2];
    Map<String, Integer> stock = Map.of(word, n);
    if (flag) held(round);
    if (!flag && n > 0) held(round);
    if (letter == 'b') held(round);
    if (ratio > 0.25) held(round);
    if (word.equals("false")) held(round);
    if (word.length() > 2) held(round);
    if (round % 2 == 1) held(round);
    if (boxed == 1001) held(round);
    if ((round << 30) < 0) held(round);
    if ((byte) (round * 100) < 0) held(round);
    if (order == null) held(round);
    if (order != null && order.items.size() > 1) held(round);
    if (order != null && order.isBig()) held(round);
    if (Math.max(round, 2) == LIMIT) held(round);
    if (thing instanceof String) held(round);
    if (thing instanceof Integer i && i > 0) held(round);
    if ((flag ? 1 : round) > 2) held(round);
    if (stock.get(word) == 2) held(round);
    if (stock.values().stream().anyMatch(v -> v > round - 2)) held(round);
    if ((word + n).endsWith("e1")) held(round);
    if (round / 4 * 1.0 == round / 4.0) held(round);
    if (colour == Colour.GREEN) held(round);
  }

  public static void main(String[] args) {
    for (int round = 0; round < 6; round++) {
      check(round, round == 3 ? null : new Order(round % 3), List.of("", "false", "no").get(round % 3));
    }
  }
}
