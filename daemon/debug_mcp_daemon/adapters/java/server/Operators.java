package debugmcp;

import com.sun.jdi.BooleanValue;
import com.sun.jdi.PrimitiveValue;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import com.sun.source.tree.Tree.Kind;

/** Java's operators and conversions on primitives. A type is the letter of its signature. */
final class Operators {
  private Operators() {}

  static boolean truth(Value value) {
    if (Mirrors.unboxed(value) instanceof BooleanValue truth) return truth.value();
    throw new Refusal("It needs a boolean, and this is " + typeName(value) + ".");
  }

  static PrimitiveValue number(Value value) {
    if (Mirrors.unboxed(value) instanceof PrimitiveValue number
        && !(number instanceof BooleanValue)) return number;
    throw new Refusal("It needs a number, and this is " + typeName(value) + ".");
  }

  static String typeName(Value value) {
    return value == null ? "null" : Mirrors.shortName(value.type().name());
  }

  static char letter(Value primitive) {
    return primitive.type().signature().charAt(0);
  }

  static boolean widens(char from, char to) {
    String order = "BSIJFD";
    if (from == to) return true;
    return order.indexOf(to)
        > (from == 'C' ? 1 : from == 'Z' ? order.length() : order.indexOf(from));
  }

  static Value cast(Value value, char to) {
    if (to == 'Z') return value.virtualMachine().mirrorOf(truth(value));
    PrimitiveValue number = number(value);
    VirtualMachine vm = number.virtualMachine();
    return switch (to) {
      case 'B' -> vm.mirrorOf(number.byteValue());
      case 'S' -> vm.mirrorOf(number.shortValue());
      case 'C' -> vm.mirrorOf(number.charValue());
      case 'I' -> vm.mirrorOf(number.intValue());
      case 'J' -> vm.mirrorOf(number.longValue());
      case 'F' -> vm.mirrorOf(number.floatValue());
      default -> vm.mirrorOf(number.doubleValue());
    };
  }

  static Value unary(VirtualMachine vm, Kind operator, Value operand) {
    if (operator == Kind.LOGICAL_COMPLEMENT) return vm.mirrorOf(!truth(operand));
    if (operator == Kind.BITWISE_COMPLEMENT) return binary(vm, Kind.XOR, operand, vm.mirrorOf(-1));
    return binary(vm, Kind.MULTIPLY, operand, vm.mirrorOf(operator == Kind.UNARY_MINUS ? -1 : 1));
  }

  static Value binary(VirtualMachine vm, Kind operator, Value left, Value right) {
    if (Mirrors.unboxed(left) instanceof BooleanValue a) {
      boolean b = truth(right);
      return vm.mirrorOf(
          switch (operator) {
            case AND -> a.value() & b;
            case OR -> a.value() | b;
            case XOR, NOT_EQUAL_TO -> a.value() ^ b;
            case EQUAL_TO -> a.value() == b;
            default -> throw new Refusal("This operator does not take booleans.");
          });
    }
    boolean isShift = operator.name().endsWith("SHIFT");
    String types = "" + letter(number(left)) + (isShift ? 'I' : letter(number(right)));
    char type =
        types.contains("D") ? 'D' : types.contains("F") ? 'F' : types.contains("J") ? 'J' : 'I';
    PrimitiveValue a = number(cast(left, type));
    PrimitiveValue b = number(cast(right, type));
    Value result =
        type == 'D' || type == 'F'
            ? real(vm, operator, a.doubleValue(), b.doubleValue())
            : whole(vm, operator, a.longValue(), b.longValue(), type == 'I');
    return result instanceof BooleanValue ? result : cast(result, type);
  }

  private static Value real(VirtualMachine vm, Kind operator, double a, double b) {
    return switch (operator) {
      case PLUS -> vm.mirrorOf(a + b);
      case MINUS -> vm.mirrorOf(a - b);
      case MULTIPLY -> vm.mirrorOf(a * b);
      case DIVIDE -> vm.mirrorOf(a / b);
      case REMAINDER -> vm.mirrorOf(a % b);
      default -> vm.mirrorOf(compare(operator, a < b, a == b, a > b));
    };
  }

  private static Value whole(VirtualMachine vm, Kind operator, long a, long b, boolean isInt) {
    if (b == 0 && (operator == Kind.DIVIDE || operator == Kind.REMAINDER))
      throw new Refusal("ArithmeticException: / by zero");
    long distance = b & (isInt ? 31 : 63);
    return switch (operator) {
      case PLUS -> vm.mirrorOf(a + b);
      case MINUS -> vm.mirrorOf(a - b);
      case MULTIPLY -> vm.mirrorOf(a * b);
      case DIVIDE -> vm.mirrorOf(a / b);
      case REMAINDER -> vm.mirrorOf(a % b);
      case AND -> vm.mirrorOf(a & b);
      case OR -> vm.mirrorOf(a | b);
      case XOR -> vm.mirrorOf(a ^ b);
      case LEFT_SHIFT -> vm.mirrorOf(a << distance);
      case RIGHT_SHIFT -> vm.mirrorOf(a >> distance);
      case UNSIGNED_RIGHT_SHIFT -> vm.mirrorOf((isInt ? a & 0xffffffffL : a) >>> distance);
      default -> vm.mirrorOf(compare(operator, a < b, a == b, a > b));
    };
  }

  private static boolean compare(Kind operator, boolean less, boolean equal, boolean greater) {
    return switch (operator) {
      case LESS_THAN -> less;
      case LESS_THAN_EQUAL -> less || equal;
      case GREATER_THAN -> greater;
      case GREATER_THAN_EQUAL -> greater || equal;
      case EQUAL_TO -> equal;
      case NOT_EQUAL_TO -> !equal;
      default -> throw new Refusal("This operator takes only whole numbers.");
    };
  }
}
