package debugmcp;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.Location;
import com.sun.jdi.ReferenceType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The user's files. A class names only its package and its file, so the folder is searched for. */
final class Sources {
  private static final int MAX_ENTRIES = 300_000;
  private static final Pattern PACKAGE = Pattern.compile("(?m)^\\s*package\\s+([\\w.`]+)");
  private static final Pattern JDK = Pattern.compile("(java|jdk|sun|com\\.sun)\\..*");

  private final List<Path> roots = new ArrayList<>();
  // Of two files for one class, the one nearest to the first of these wins, and so on.
  private final List<Path> anchors = new ArrayList<>();
  private final Set<Path> marked = new HashSet<>();
  private List<Path> classPath = List.of();
  private final Map<String, Set<Path>> byName = new HashMap<>();
  private final Map<String, Optional<Path>> found = new HashMap<>();

  synchronized void configure(Json launch) {
    launch.list("sourcePaths", String.class).forEach(root -> roots.add(Path.of(root)));
    launch.list("nearPaths", String.class).forEach(root -> anchors.add(Path.of(root)));
    for (Path root : roots) {
      if (roots.stream().noneMatch(other -> !other.equals(root) && root.startsWith(other)))
        index(root);
    }
  }

  synchronized void use(List<Path> classPath) {
    this.classPath = classPath;
    found.clear();
  }

  /** For a file with a breakpoint, which may lie outside the roots. */
  synchronized void mark(Path file) {
    if (marked.add(file)) found.clear();
    add(file);
  }

  private void add(Path file) {
    if (byName.computeIfAbsent(file.getFileName().toString(), name -> new TreeSet<>()).add(file))
      found.clear();
  }

  synchronized List<Path> all() {
    List<Path> files = new ArrayList<>();
    byName.values().forEach(files::addAll);
    return files;
  }

  /** Null for a library's. */
  Path of(Location location) {
    if (JDK.matcher(location.declaringType().name()).matches()) return null;
    try {
      // Kotlin's inlined code names another package's file.
      String path = location.sourcePath().replace('\\', '/');
      String name = location.sourceName();
      Path own = find(Mirrors.packageOf(location.declaringType().name()), name);
      return own != null
          ? own
          : find(path.substring(0, Math.max(0, path.lastIndexOf('/'))).replace('/', '.'), name);
    } catch (AbsentInformationException none) {
      return null;
    }
  }

  Path of(ReferenceType type) {
    try {
      return find(Mirrors.packageOf(type.name()), type.sourceName());
    } catch (AbsentInformationException none) {
      return null;
    }
  }

  static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    } catch (IOException unreadable) {
      return "";
    }
  }

  static String packageOf(Path file) {
    Matcher declared = PACKAGE.matcher(read(file).replace("\uFEFF", ""));
    return declared.find() ? declared.group(1).replace("`", "") : "";
  }

  /** The class that a Java file is named for. */
  static String classOf(Path file) {
    String pack = packageOf(file);
    return (pack.isEmpty() ? "" : pack + ".")
        + file.getFileName().toString().replaceFirst("\\.\\w+$", "");
  }

  private synchronized Path find(String pack, String name) {
    if (!byName.containsKey(name)) return null;
    return found
        .computeIfAbsent(
            pack + "/" + name,
            key ->
                byName.get(name).stream()
                    .filter(file -> packageOf(file).equals(pack))
                    .max(
                        Comparator.comparing((Path file) -> nearness(file, anchors))
                            .thenComparing(file -> nearness(file, classPath))
                            .thenComparing(marked::contains)))
        .orElse(null);
  }

  private static int nearness(Path file, List<Path> places) {
    int most = 0;
    for (Path place : places) {
      int shared = 0;
      int limit = Math.min(file.getNameCount(), place.getNameCount());
      while (shared < limit && file.getName(shared).equals(place.getName(shared))) shared++;
      most = Math.max(most, shared);
    }
    return most;
  }

  private void index(Path root) {
    try {
      Files.walkFileTree(
          root,
          new SimpleFileVisitor<>() {
            private int entries;

            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
              String name = String.valueOf(folder.getFileName());
              boolean isForeign =
                  !folder.equals(root) && (name.startsWith(".") || name.equals("node_modules"));
              return isForeign ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
              if (file.toString().endsWith(".java") || file.toString().endsWith(".kt")) add(file);
              return ++entries < MAX_ENTRIES ? FileVisitResult.CONTINUE : FileVisitResult.TERMINATE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException error) {
              return FileVisitResult.CONTINUE;
            }
          });
    } catch (IOException error) {
      throw new Refusal(root + " cannot be searched for sources: " + error.getMessage());
    }
  }
}
