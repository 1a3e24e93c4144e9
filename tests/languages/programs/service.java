import java.util.Scanner;

class service {
  static int answer(int question) {
    int reply = question * 2;
    return reply; // REPLY
  }

  public static void main(String[] args) {
    System.out.println("ready");
    for (Scanner in = new Scanner(System.in); in.hasNextInt(); ) {
      System.out.println(answer(in.nextInt()));
    }
  }
}
