package shop.core;

public class Cart {
  public static int total(int price, int count) {
    if (count < 0) throw new IllegalArgumentException("a count of " + count);
    int total = price * count;
    return count > 2 ? total - 1 : total;
  }
}
