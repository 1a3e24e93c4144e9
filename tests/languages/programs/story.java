import java.util.List;
import java.util.Map;

class story {
  record Item(String name, int price) {}

  static int total;

  static int add(int total, int price) {
    int result = total + price; // ADD
    return result;
  }

  public static void main(String[] args) {
    List<Integer> prices = List.of(3, 5, 7);
    Map<String, Integer> stock = Map.of("cup", 2);
    Item kettle = new Item("kettle", 39);
    for (int price : prices) {
      total = add(total, price); // LOOP
    }
    System.out.println("total " + total); // PRINT
    System.exit(3);
  }
}
