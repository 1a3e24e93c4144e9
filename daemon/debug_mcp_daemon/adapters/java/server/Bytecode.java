package debugmcp;

import com.sun.jdi.Location;
import com.sun.jdi.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntFunction;

/**
 * The little that must be known of a method's instructions. See chapter 6 of the JVM's
 * specification.
 */
final class Bytecode {
  private static final int ALOAD = 0x19;
  private static final int ALOAD_0 = 0x2a;
  private static final int ASTORE = 0x3a;
  private static final int ASTORE_0 = 0x4b;
  private static final int ATHROW = 0xbf;

  private Bytecode() {}

  /** Kotlin checks its arguments before the first line. */
  static Location start(Method method) {
    List<Location> lines = Mirrors.lines(method);
    return lines.isEmpty() ? method.location() : lines.get(0);
  }

  /** The instructions that return a value. */
  static List<Location> returns(Method method) {
    List<Location> found = new ArrayList<>();
    ByteBuffer code = ByteBuffer.wrap(method.bytecodes());
    for (int at = 0; at < code.limit(); at += length(code, at)) {
      int opcode = code.get(at) & 0xff;
      if (opcode >= 0xac && opcode <= 0xb0) found.add(method.locationOfCodeIndex(at));
    }
    return found;
  }

  /**
   * Whether two places begin with the same instruction, and the second is not a call's last part.
   */
  static boolean isCopy(Location first, Location second) {
    byte[] instructions = first.method().bytecodes();
    ByteBuffer code = ByteBuffer.wrap(instructions);
    int at = (int) first.codeIndex();
    int other = (int) second.codeIndex();
    // The copy that runs for an exception begins by storing it.
    if (slot(code, other, ASTORE, ASTORE_0) >= 0) other += length(code, other);
    if (first.method().locationOfCodeIndex(other).lineNumber() != second.lineNumber()) return false;
    int opcode = code.get(at) & 0xff;
    int length = length(code, at);
    boolean isCall = opcode >= 0xb6 && opcode <= 0xba && opcode != 0xb8;
    return !isCall
        && opcode == (code.get(other) & 0xff)
        && code.slice(at, length).equals(code.slice(other, length));
  }

  /** Where a handler is sure to throw again the exception that it stores first, or -1. */
  static int rethrow(byte[] instructions, int handler) {
    ByteBuffer code = ByteBuffer.wrap(instructions);
    int slot = slot(code, handler, ASTORE, ASTORE_0);
    int nearest = handler;
    int farthest = handler;
    for (int at = handler, next;
        slot >= 0 && (next = at + length(code, at)) < code.limit();
        at = next) {
      int opcode = code.get(at) & 0xff;
      if (slot(code, at, ALOAD, ALOAD_0) == slot && (code.get(next) & 0xff) == ATHROW) {
        return nearest >= handler && farthest <= at ? next : -1;
      }
      boolean returns = opcode >= 0xac && opcode <= 0xb1;
      if (returns || opcode == ATHROW || opcode == 0xaa || opcode == 0xab) break;
      if ((opcode >= 0x99 && opcode <= 0xa7) || opcode == 0xc6 || opcode == 0xc7) { // a jump
        nearest = Math.min(nearest, at + code.getShort(at + 1));
        farthest = Math.max(farthest, at + code.getShort(at + 1));
      }
    }
    return -1;
  }

  /** But for operands, which the JVM may have renumbered. */
  static boolean isSame(byte[] first, byte[] second) {
    if (first.length != second.length) return false;
    ByteBuffer code = ByteBuffer.wrap(first);
    for (int at = 0; at < first.length; at += length(code, at)) {
      if (first[at] != second[at]) return false;
    }
    return true;
  }

  /** Each instruction, with what it names in the constant pool written out. */
  static List<String> listing(byte[] instructions, IntFunction<String> pool) {
    List<String> listing = new ArrayList<>();
    ByteBuffer code = ByteBuffer.wrap(instructions);
    for (int at = 0; at < code.limit(); at += length(code, at)) {
      int opcode = code.get(at) & 0xff;
      boolean names =
          (opcode >= 0xb2 && opcode <= 0xbb)
              || List.of(0x14, 0xbd, 0xc0, 0xc1, 0xc5).contains(opcode);
      if (opcode == 0x12) listing.add(pool.apply(code.get(at + 1) & 0xff));
      else if (opcode == 0x13) listing.add(pool.apply(code.getChar(at + 1)));
      else if (names) listing.add(opcode + " " + pool.apply(code.getChar(at + 1)));
      else listing.add(HexFormat.of().formatHex(instructions, at, at + length(code, at)));
    }
    return listing;
  }

  /** The local that this instruction names, if it is of the kind that has these two forms. */
  private static int slot(ByteBuffer code, int at, int general, int firstShort) {
    int opcode = code.get(at) & 0xff;
    if (opcode == general) return code.get(at + 1) & 0xff;
    return opcode >= firstShort && opcode < firstShort + 4 ? opcode - firstShort : -1;
  }

  private static int length(ByteBuffer code, int at) {
    int opcode = code.get(at) & 0xff;
    int table = (at + 4) & ~3;
    return switch (opcode) {
      case 0xaa -> table - at + 12 + 4 * (code.getInt(table + 8) - code.getInt(table + 4) + 1);
      case 0xab -> table - at + 8 + 8 * code.getInt(table + 4);
      case 0xc4 -> (code.get(at + 1) & 0xff) == 0x84 ? 6 : 4;
      case 0xb9, 0xba, 0xc8, 0xc9 -> 5;
      case 0xc5 -> 4;
      case 0x11, 0x13, 0x14, 0x84, 0xbb, 0xbd, 0xc0, 0xc1, 0xc6, 0xc7 -> 3;
      case 0x10, 0x12, 0xa9, 0xbc -> 2;
      default -> {
        if ((opcode >= 0x99 && opcode <= 0xa8) || (opcode >= 0xb2 && opcode <= 0xb8)) yield 3;
        yield (opcode >= 0x15 && opcode <= 0x19) || (opcode >= 0x36 && opcode <= 0x3a) ? 2 : 1;
      }
    };
  }
}
