package debugmcp;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A JSON object. The JDK has no parser, and this server must need nothing else. */
final class Json {
  private final Map<String, Object> members = new LinkedHashMap<>();

  static Json of(Object... keysAndValues) {
    Json json = new Json();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      json.put((String) keysAndValues[i], keysAndValues[i + 1]);
    }
    return json;
  }

  static Json parse(String text) {
    return (Json) new Parser(text).value();
  }

  Json put(String key, Object value) {
    if (value != null) members.put(key, value);
    return this;
  }

  String text(String key) {
    return members.get(key) instanceof String text ? text : null;
  }

  int number(String key, int otherwise) {
    return members.get(key) instanceof Number number ? number.intValue() : otherwise;
  }

  double real(String key) {
    return members.get(key) instanceof Number number ? number.doubleValue() : 0;
  }

  boolean flag(String key) {
    return Boolean.TRUE.equals(members.get(key));
  }

  Json object(String key) {
    return members.get(key) instanceof Json json ? json : new Json();
  }

  <T> List<T> list(String key, Class<T> type) {
    List<T> items = new ArrayList<>();
    if (members.get(key) instanceof List<?> list) list.forEach(item -> items.add(type.cast(item)));
    return items;
  }

  /** In ASCII alone, so that half of a surrogate pair survives. */
  @Override
  public String toString() {
    return write(this, new StringBuilder()).toString();
  }

  private static StringBuilder write(Object value, StringBuilder out) {
    String comma = "";
    if (value instanceof Json json) {
      out.append('{');
      for (Map.Entry<String, Object> member : json.members.entrySet()) {
        write(member.getValue(), write(member.getKey(), out.append(comma)).append(':'));
        comma = ",";
      }
      return out.append('}');
    }
    if (value instanceof Iterable<?> items) {
      out.append('[');
      for (Object item : items) {
        write(item, out.append(comma));
        comma = ",";
      }
      return out.append(']');
    }
    if (!(value instanceof String text)) return out.append(value);
    out.append('"');
    for (char c : text.toCharArray()) {
      if (c >= ' ' && c <= '~' && c != '"' && c != '\\') out.append(c);
      else out.append("\\u").append(Integer.toHexString(0x10000 | c), 1, 5);
    }
    return out.append('"');
  }

  /** Only the host writes to it, so it does not look for faults. */
  private static final class Parser {
    private final String text;
    private int at;

    Parser(String text) {
      this.text = text;
    }

    Object value() {
      if (takes('{')) {
        Json json = new Json();
        while (!takes('}')) json.put((String) value(), value());
        return json;
      }
      if (takes('[')) {
        List<Object> items = new ArrayList<>();
        while (!takes(']')) items.add(value());
        return items;
      }
      if (takes('"')) return string();
      int start = at;
      while (",]} \t\r\n".indexOf(text.charAt(at)) < 0) at++;
      String word = text.substring(start, at);
      return switch (word) {
        case "null" -> null;
        case "true", "false" -> Boolean.valueOf(word);
        default -> Double.valueOf(word);
      };
    }

    private boolean takes(char wanted) {
      while (",: \t\r\n".indexOf(text.charAt(at)) >= 0) at++;
      if (text.charAt(at) != wanted) return false;
      at++;
      return true;
    }

    private String string() {
      StringBuilder out = new StringBuilder();
      for (char c; (c = text.charAt(at++)) != '"'; out.append(c)) {
        if (c != '\\') continue;
        c = text.charAt(at++);
        if (c == 'u') c = (char) Integer.parseInt(text, at, at += 4, 16);
        else c = "\b\f\n\r\t\"\\/".charAt("bfnrt\"\\/".indexOf(c));
      }
      return out.toString();
    }
  }
}
