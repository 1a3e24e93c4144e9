package shop.app;

import shop.core.Cart;

public class Main {
  public static void main(String[] args) {
    System.out.println(Cart.total(5, args.length) + " " + System.getProperty("currency"));
  }
}
