// Each function logs the lines that it runs, with T. A line marked `?` has no place for that.
import java.util.List;
import java.util.function.IntUnaryOperator;

class lines {
  static <V> V T(V value) {
    System.out.print(" " + new Throwable().getStackTrace()[1].getLineNumber());
    return value;
  }

  static int straight(int n) {
    int a = T(n + 1);
    int b = T(a * 2);
    return T(b);
  }
  static int guard_passed(int n) {
    if (T(n < 0)) return 0;
    T(n++);
    return T(n);
  }
  static int guard_taken(int n) {
    if (T(n > 0)) return 0;
    T(n++);
    return T(n);
  }
  static int branches(int n) {
    if (T(n == 0)) {
      T(n = 5);
    } else if (T(n == 2)) {
      T(n = 6);
    } else {
      T(n = 7);
    }
    return T(n);
  }
  static int counted(int n) {
    int sum = T(0);
    for (int i = 0; T(i < n); i++) {
      sum += T(i);
    }
    return T(sum);
  }
  static int at_least_once(int n) {
    do {
      T(n--);
    } while (T(n > 0));
    return T(n);
  }
  static int skipping(int n) {
    for (int i = 0; T(i < 5); i++) {
      if (T(i == 0)) continue;
      if (T(i == n)) break;
      T(0);
    }
    return T(n);
  }
  static int nested(int n) {
    for (int i = 0; T(i < n); i++)
      for (int j = 0; T(j < i); j++)
        T(j);
    return T(n);
  }
  static int falling(int n) {
    switch (T(n)) {
      case 1: T(n = 10);
      case 2: T(n = 20);
      case 3: T(n = 30); break;
      default: T(n = 40);
    }
    return T(n);
  }
  static int from_a_loop(int n) {
    while (T(n < 9)) {
      if (T(n == 3)) {
        return T(n);
      }
      T(n++);
    }
    return T(-1);
  }
  static int recursive(int n) {
    if (T(n == 0)) return 1;
    int rest = recursive(T(n - 1));
    return T(n * rest);
  }
  static int fail(int n) { throw new IllegalStateException("no"); }
  static int recover(int n) { try { return fail(n); } catch (RuntimeException e) { return n; } }
  static int ranged(int n) {
    List<Integer> items = List.of(T(1), 2);
    for (int item : items) { // ?
      n += T(item);
    }
    return T(n);
  }
  static int catching(int n) {
    try {
      return fail(T(n));
    } catch (IllegalStateException e) { // ?
      T(n++);
    }
    return T(n);
  }
  static int caught_below(int n) {
    n = recover(T(n));
    return T(n);
  }
  static int in_a_library(int n) {
    try {
      n = Integer.parseInt(T("x"));
    } catch (NumberFormatException e) { // ?
      T(n++);
    }
    return T(n);
  }
  static int cleaning(int n) {
    try {
      T(n++);
    } finally {
      T(n++);
    }
    return T(n);
  }
  static int cleaning_in_vain(int n) {
    try {
      return fail(T(n));
    } finally {
      T(n++);
    }
  }
  static int closure(int n) {
    int[] sum = {T(n)};
    List.of(T(1), 2).forEach(item -> {
      sum[0] += T(item);
    });
    return T(sum[0]);
  }
  static int escaping(int n) {
    T(n++);
    fail(T(n));
    return T(n);
  }
  static class Shape {
    int method(int n) {
      if (T(n < 0)) return 0;
      T(n++);
      return T(n);
    }
  }

  static void run(String name, IntUnaryOperator shape) {
    System.out.print(name + ":");
    try {
      System.out.println(" = " + shape.applyAsInt(2));
    } catch (RuntimeException e) {
      System.out.println(" raised");
    }
  }

  public static void main(String[] args) {
    run("straight", lines::straight);
    run("guard_passed", lines::guard_passed);
    run("guard_taken", lines::guard_taken);
    run("branches", lines::branches);
    run("counted", lines::counted);
    run("at_least_once", lines::at_least_once);
    run("skipping", lines::skipping);
    run("nested", lines::nested);
    run("falling", lines::falling);
    run("from_a_loop", lines::from_a_loop);
    run("recursive", lines::recursive);
    run("ranged", lines::ranged);
    run("catching", lines::catching);
    run("caught_below", lines::caught_below);
    run("in_a_library", lines::in_a_library);
    run("cleaning", lines::cleaning);
    run("cleaning_in_vain", lines::cleaning_in_vain);
    run("closure", lines::closure);
    run("escaping", lines::escaping);
    run("method", new Shape()::method);
  }
}
