package debugmcp;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.Location;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** On a line that holds both a call and its lambdas, which of them a breakpoint is meant for. */
final class Lambdas {
  private static final Pattern LITERAL = Pattern.compile("\"(\\\\.|[^\"\\\\])*+\"|'\\\\?.'");
  private static final Pattern NAME = Pattern.compile("(?U)(?<![.\\w$])[\\w$]+");
  private static final Pattern PARAMETERS = Pattern.compile("(?U)([\\w$]+|\\([^()]*\\))\\s*->");

  private Lambdas() {}

  /** The variables that may be read at this breakpoint. */
  static Set<String> names(Json breakpoint) {
    String code = String.join(" ", breakpoint.list("expressions", String.class));
    Set<String> names = namesIn(code);
    names.removeAll(parametersIn(code));
    return names;
  }

  static List<Location> choose(List<Location> starts, String line, Set<String> names) {
    Set<String> wanted = parametersIn(line);
    wanted.retainAll(names);
    List<Location> meant =
        starts.stream().filter(start -> !wanted.isEmpty() && takes(start, wanted)).toList();
    if (!meant.isEmpty()) return meant;
    // A link of a chain has a line of its own for the sake of its lambda.
    if (names.isEmpty() && line.strip().startsWith(".")) return starts;
    List<Location> outer = starts.stream().filter(start -> !start.method().isSynthetic()).toList();
    return outer.isEmpty() ? starts : outer;
  }

  private static boolean takes(Location start, Set<String> names) {
    Set<String> arguments = new HashSet<>();
    try {
      start.method().arguments().forEach(argument -> arguments.add(argument.name()));
    } catch (AbsentInformationException none) {
      return false;
    }
    return start.method().name().contains("lambda") && arguments.containsAll(names);
  }

  private static Set<String> parametersIn(String code) {
    return namesIn(
        PARAMETERS
            .matcher(code)
            .results()
            .map(found -> found.group(1))
            .collect(Collectors.joining(" ")));
  }

  private static Set<String> namesIn(String code) {
    return NAME.matcher(LITERAL.matcher(code).replaceAll(" "))
        .results()
        .map(MatchResult::group)
        .collect(Collectors.toCollection(HashSet::new));
  }
}
