package debugmcp;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What JDI does not give: exception handlers, and what a class is before it has been loaded. */
final class ClassFile {
  /** The type is null for one that takes any exception, as `finally` does. */
  record Handler(int start, int end, int target, String type) {}

  record Code(byte[] instructions, List<Handler> handlers) {}

  /** By name and signature. */
  final Map<String, Code> methods = new TreeMap<>();

  /** The values of the fields that javac copies into the code that uses them. */
  final Map<String, String> constants = new TreeMap<>();

  private final DataInputStream in;
  private final Map<Integer, String> texts = new HashMap<>();
  // Entries of the pool that are made of others. Bootstrap methods are at -1 and below.
  private final Map<Integer, List<Integer>> parts = new HashMap<>();

  private ClassFile(byte[] content) {
    in = new DataInputStream(new ByteArrayInputStream(content));
  }

  static ClassFile read(byte[] content) throws IOException {
    ClassFile file = new ClassFile(content);
    file.in.skipBytes(8);
    file.readConstants();
    file.in.skipBytes(6);
    file.in.skipBytes(2 * file.number()); // interfaces
    file.readMembers(); // fields
    file.readMembers();
    file.readAttributes("");
    return file;
  }

  /** The code of the methods of this name or key, in a form that two compilations of it share. */
  List<String> listing(String name) {
    List<String> listing = new ArrayList<>();
    methods.forEach(
        (key, code) -> {
          if (key.equals(name) || key.startsWith(name + "("))
            listing.addAll(Bytecode.listing(code.instructions(), this::entry));
        });
    return listing;
  }

  private String entry(int index) {
    return texts.containsKey(index)
        ? texts.get(index)
        : String.join(" ", parts.get(index).stream().map(this::entry).toList());
  }

  private int number() throws IOException {
    return in.readUnsignedShort();
  }

  private void readConstants() throws IOException {
    for (int index = 1, count = number(); index < count; index++) {
      switch (in.readByte()) {
        case 1 -> texts.put(index, in.readUTF());
        case 3 -> texts.put(index, in.readInt() + "I");
        case 4 -> texts.put(index, in.readFloat() + "F");
        case 5 -> texts.put(index++, in.readLong() + "J");
        case 6 -> texts.put(index++, in.readDouble() + "D");
        case 7, 8, 16, 19, 20 -> parts.put(index, List.of(number()));
        case 15 -> {
          in.skipBytes(1);
          parts.put(index, List.of(number()));
        }
        case 17, 18 -> parts.put(index, List.of(~number(), number()));
        default -> parts.put(index, List.of(number(), number()));
      }
    }
  }

  private void readMembers() throws IOException {
    for (int members = number(); members > 0; members--) {
      in.skipBytes(2);
      String name = texts.get(number());
      String signature = texts.get(number());
      readAttributes(signature.startsWith("(") ? name + signature : name);
    }
  }

  private void readAttributes(String member) throws IOException {
    for (int attributes = number(); attributes > 0; attributes--) {
      String kind = texts.get(number());
      int length = in.readInt();
      int after = in.available() - length;
      switch (kind) {
        case "Code" -> methods.put(member, readCode());
        case "ConstantValue" -> constants.put(member, entry(number()));
        case "BootstrapMethods" -> readBootstraps();
        default -> {}
      }
      in.skipBytes(in.available() - after);
    }
  }

  private void readBootstraps() throws IOException {
    for (int index = 0, count = number(); index < count; index++) {
      List<Integer> call = new ArrayList<>(List.of(number()));
      for (int arguments = number(); arguments > 0; arguments--) call.add(number());
      parts.put(~index, call);
    }
  }

  private Code readCode() throws IOException {
    in.skipBytes(4);
    byte[] instructions = in.readNBytes(in.readInt());
    List<Handler> handlers = new ArrayList<>();
    for (int count = number(); count > 0; count--) {
      handlers.add(new Handler(number(), number(), number(), className(number())));
    }
    return new Code(instructions, handlers);
  }

  private String className(int index) {
    return index == 0 ? null : entry(index).replace('/', '.');
  }
}
