import java.util.concurrent.Phaser;

class together {
  static final int[] sink = new int[8];
  static final Phaser start = new Phaser(8);

  static void work(int id) {
    start.arriveAndAwaitAdvance();
    sink[id] = 1;
  }

  public static void main(String[] args) {
    for (int i = 0; i < 8; i++) {
      int id = i;
      new Thread(() -> work(id)).start();
    }
  }
}
