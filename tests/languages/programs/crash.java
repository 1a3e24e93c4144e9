class crash {
  static int pick(int[] prices, int count) {
    return prices[count]; // CRASH
  }

  public static void main(String[] args) {
    System.out.println(pick(new int[] {3, 5, 7}, 3));
  }
}
