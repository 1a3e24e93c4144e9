package debugmcp;

import java.util.ArrayList;
import java.util.List;

/** A class file's signature of a type, as source text. What cannot be named becomes Object. */
final class Signatures {
  private static final List<String> PRIMITIVES =
      List.of("boolean", "char", "byte", "short", "int", "long", "float", "double");

  private final String text;
  private int at;

  private Signatures(String text) {
    this.text = text;
  }

  static String source(String plain, String generic) {
    return new Signatures(generic == null || isVariable(generic) ? plain : generic).type();
  }

  /** Whether a field's type, or a method's result, is a type variable or an array of one. */
  static boolean isVariable(String generic) {
    return generic != null && generic.matches("(.*\\))?\\[*T.*");
  }

  private String type() {
    char first = text.charAt(at++);
    return switch (first) {
      case '[' -> type() + "[]";
      case '*' -> "?";
      case '+' -> "? extends " + type();
      case '-' -> "? super " + type();
      case 'L' -> named();
      case 'T' -> {
        at = text.indexOf(';', at) + 1;
        yield "Object";
      }
      default -> PRIMITIVES.get("ZCBSIJFD".indexOf(first));
    };
  }

  private String named() {
    StringBuilder name = new StringBuilder();
    boolean isLocal = false;
    for (char c; (c = text.charAt(at++)) != ';'; ) {
      isLocal |= c == '$' && !Character.isLetter(text.charAt(at));
      if (c != '<') {
        name.append(c == '/' || c == '$' ? '.' : c);
        continue;
      }
      List<String> arguments = new ArrayList<>();
      while (text.charAt(at) != '>') arguments.add(type());
      name.append('<').append(String.join(", ", arguments)).append(text.charAt(at++));
    }
    return isLocal ? "Object" : name.toString();
  }
}
