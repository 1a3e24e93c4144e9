package debugmcp;

import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Writer;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** The JDK's compiler, with the program's class path and with its output in memory. */
final class Javac {
  private static final int MAX_ERRORS = 10;
  private static final int MAX_PARSED = 256;
  private static final Map<String, ExpressionTree> PARSED = new HashMap<>();

  /** One compilation. */
  static final class Run {
    final Map<String, byte[]> classes = new LinkedHashMap<>();
    private final DiagnosticCollector<JavaFileObject> said = new DiagnosticCollector<>();
    JavacTask task;

    List<String> errors(boolean withPlaces) {
      List<String> errors = new ArrayList<>();
      for (Diagnostic<? extends JavaFileObject> each : said.getDiagnostics()) {
        if (each.getKind() != Diagnostic.Kind.ERROR || errors.size() == MAX_ERRORS) continue;
        String place =
            withPlaces && each.getSource() != null
                ? new File(each.getSource().getName()).getName() + ":" + each.getLineNumber() + ": "
                : "";
        errors.add(
            place
                + each.getMessage(Locale.ROOT)
                    .replaceAll("\\s*location: .*", "")
                    .replaceAll("\\s*symbol: ", ": ")
                    .replaceAll("\\s+", " "));
      }
      return errors;
    }
  }

  private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
  private final StandardJavaFileManager files =
      compiler.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8);

  Javac(List<Path> classPath) throws IOException {
    files.setLocationFromPaths(StandardLocation.CLASS_PATH, classPath);
    files.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of());
  }

  static ExpressionTree parse(String expression) throws IOException {
    if (PARSED.containsKey(expression)) return PARSED.get(expression);
    Run run =
        new Javac(List.of())
            .begin(List.of(source("E", "class E { Object e = (" + expression + "\n); }")), 0);
    CompilationUnitTree unit = run.task.parse().iterator().next();
    if (!run.errors(false).isEmpty())
      throw new Refusal("It is not a Java expression: " + run.errors(false).get(0));
    List<? extends Tree> members = ((ClassTree) unit.getTypeDecls().get(0)).getMembers();
    if (members.size() > 1
        || !(((VariableTree) members.get(0)).getInitializer() instanceof ParenthesizedTree whole))
      throw new Refusal("It is not a Java expression: its brackets do not match.");
    if (PARSED.size() == MAX_PARSED) PARSED.clear();
    PARSED.put(expression, whole.getExpression());
    return whole.getExpression();
  }

  /** Null if the text is not a row of statements. */
  static BlockTree parseStatements(String text) throws IOException {
    Run run = new Javac(List.of()).begin(List.of(source("E", "class E { {" + text + "\n;} }")), 0);
    CompilationUnitTree unit = run.task.parse().iterator().next();
    if (!run.errors(false).isEmpty()) return null;
    List<? extends Tree> members = ((ClassTree) unit.getTypeDecls().get(0)).getMembers();
    return members.size() == 1 ? (BlockTree) members.get(0) : null;
  }

  static JavaFileObject source(String name, String text) {
    return new SimpleJavaFileObject(
        URI.create("string:///" + name + ".java"), JavaFileObject.Kind.SOURCE) {
      @Override
      public CharSequence getCharContent(boolean ignoresErrors) {
        return text;
      }
    };
  }

  Iterable<? extends JavaFileObject> sources(Collection<Path> paths) {
    return files.getJavaFileObjectsFromPaths(paths);
  }

  boolean isOnClassPath(String name) throws IOException {
    return files.getJavaFileForInput(StandardLocation.CLASS_PATH, name, JavaFileObject.Kind.CLASS)
        != null;
  }

  /** Null if it is not on the class path. */
  byte[] classFile(String name) throws IOException {
    JavaFileObject file =
        files.getJavaFileForInput(StandardLocation.CLASS_PATH, name, JavaFileObject.Kind.CLASS);
    if (file == null) return null;
    try (InputStream content = file.openInputStream()) {
      return content.readAllBytes();
    }
  }

  /** `release` is the Java version to compile for, or 0 for this JDK's. */
  Run begin(Iterable<? extends JavaFileObject> sources, int release) {
    Run run = new Run();
    List<String> options = new ArrayList<>(List.of("-g", "-parameters", "-proc:none", "-nowarn"));
    if (release > 0 && release < Runtime.version().feature())
      options.addAll(
          List.of("-source", "" + Math.max(8, release), "-target", "" + Math.max(8, release)));
    JavaFileManager inMemory =
        new ForwardingJavaFileManager<JavaFileManager>(files) {
          @Override
          public JavaFileObject getJavaFileForOutput(
              Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new SimpleJavaFileObject(URI.create("memory:///class"), kind) {
              @Override
              public OutputStream openOutputStream() {
                return new ByteArrayOutputStream() {
                  @Override
                  public void close() {
                    run.classes.put(name, toByteArray());
                  }
                };
              }
            };
          }
        };
    run.task =
        (JavacTask)
            compiler.getTask(Writer.nullWriter(), inMemory, run.said, options, null, sources);
    return run;
  }
}
