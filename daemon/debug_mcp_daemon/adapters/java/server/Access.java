package debugmcp;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.ExecutableType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.TypeVariable;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Types;

/**
 * Rewrites a snippet so that it sees what its frame sees. Bare names get their owners, and private
 * members are reached by reflection.
 */
final class Access extends TreePathScanner<Void, Void> {
  static final String HELPERS =
      """
      static Object $get(Class<?> type, String name, Object owner) {
        try {
          java.lang.reflect.Field field = type.getDeclaredField(name);
          field.setAccessible(true);
          return field.get(owner);
        } catch (ReflectiveOperationException error) { throw new IllegalStateException(error); }
      }
      static Object $call(Class<?> type, String name, Class<?>[] types, Object owner, Object[] arguments) {
        try {
          java.lang.reflect.Method method = type.getDeclaredMethod(name, types);
          method.setAccessible(true);
          return method.invoke(owner, arguments);
        } catch (ReflectiveOperationException error) {
          if (error.getCause() instanceof RuntimeException) throw (RuntimeException) error.getCause();
          throw new IllegalStateException(error.getCause() == null ? error : error.getCause());
        }
      }
      """;

  private record Edit(int start, int end, String text) {}

  private final JavacTask task;
  private final Trees trees;
  private final Types types;
  private final String source;
  private final boolean hasThis;
  private final String pack;
  private final List<TypeElement> enclosing = new ArrayList<>();
  private final List<Edit> edits = new ArrayList<>();
  private final CompilationUnitTree unit;

  Access(JavacTask task, debugmcp.Scope scope, String source) throws Exception {
    this.task = task;
    this.source = source;
    trees = Trees.instance(task);
    types = task.getTypes();
    unit = task.parse().iterator().next();
    hasThis = scope.frame().thisObject() != null;
    pack = Objects.toString(unit.getPackageName(), "");
    for (String name : scope.enclosing()) {
      TypeElement type = task.getElements().getTypeElement(name.replace('$', '.'));
      if (type != null) enclosing.add(type);
    }
    if (!enclosing.isEmpty()) reveal(enclosing.get(enclosing.size() - 1));
  }

  String rewritten() throws Exception {
    task.analyze();
    scan(unit, null);
    StringBuilder text = new StringBuilder(source);
    edits.sort(Comparator.comparing(Edit::start).reversed());
    edits.forEach(edit -> text.replace(edit.start(), edit.end(), edit.text()));
    return text.toString();
  }

  /**
   * To the JVM, a private nested class is open to its package. Only javac must be told, which has
   * no API for that.
   */
  private static void reveal(TypeElement outer) throws ReflectiveOperationException {
    for (TypeElement nested : ElementFilter.typesIn(outer.getEnclosedElements())) {
      reveal(nested);
      java.lang.reflect.Field flags = nested.getClass().getField("flags_field");
      flags.setLong(nested, flags.getLong(nested) & ~java.lang.reflect.Modifier.PRIVATE);
    }
  }

  @Override
  public Void visitMethod(MethodTree method, Void unused) {
    return method.getName().contentEquals("$run") ? scan(method.getBody(), null) : null;
  }

  @Override
  public Void visitIdentifier(IdentifierTree identifier, Void unused) {
    String name = identifier.getName().toString();
    if (name.equals("this") && hasThis) return replace(identifier, "$this");
    TypeMirror known = trees.getTypeMirror(getCurrentPath());
    if (known != null && known.getKind() != TypeKind.ERROR) return null;
    for (TypeElement owner : enclosing) {
      for (Element member : members(owner, name)) {
        if (member.getModifiers().contains(Modifier.STATIC) || member instanceof TypeElement)
          return replace(identifier, owner + "." + name);
        if (hasThis && owner == enclosing.get(0)) return replace(identifier, "$this." + name);
      }
    }
    return null;
  }

  @Override
  public Void visitMemberSelect(MemberSelectTree select, Void unused) {
    DeclaredType owner = typeOf(select.getExpression(), getCurrentPath());
    boolean isCalled =
        getCurrentPath().getParentPath().getLeaf() instanceof MethodInvocationTree call
            && call.getMethodSelect() == select;
    for (VariableElement field :
        ElementFilter.fieldsIn(members(isCalled ? null : owner, select.getIdentifier()))) {
      if (!isHidden(field)) break;
      return replace(
          select,
          "(("
              + name(types.asMemberOf(owner, field))
              + ") $get("
              + about(field)
              + ", "
              + receiver(field, select.getExpression())
              + "))");
    }
    return super.visitMemberSelect(select, null);
  }

  @Override
  public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
    if (call.getMethodSelect() instanceof MemberSelectTree select) {
      DeclaredType owner = typeOf(select.getExpression(), new TreePath(getCurrentPath(), select));
      List<ExecutableElement> methods =
          ElementFilter.methodsIn(members(owner, select.getIdentifier()));
      methods.removeIf(method -> method.getParameters().size() != call.getArguments().size());
      if (methods.size() == 1 && isHidden(methods.get(0))) {
        StringJoiner arguments = new StringJoiner(", ");
        call.getArguments().forEach(argument -> arguments.add(text(argument)));
        return replace(
            call,
            reflected(
                owner,
                methods.get(0),
                receiver(methods.get(0), select.getExpression()),
                arguments.toString()));
      }
    }
    return super.visitMethodInvocation(call, null);
  }

  /** One to a private method becomes a lambda, which the next round sees to. */
  @Override
  public Void visitMemberReference(MemberReferenceTree reference, Void unused) {
    Tree qualifier = reference.getQualifierExpression();
    List<ExecutableElement> methods =
        ElementFilter.methodsIn(members(typeOf(qualifier, getCurrentPath()), reference.getName()));
    if (methods.size() != 1 || !isHidden(methods.get(0)))
      return super.visitMemberReference(reference, null);
    List<String> names = new ArrayList<>();
    methods
        .get(0)
        .getParameters()
        .forEach(parameter -> names.add("$" + start(reference) + "_" + names.size()));
    String arguments = String.join(", ", names);
    String receiver = text(qualifier);
    if (!methods.get(0).getModifiers().contains(Modifier.STATIC)
        && trees.getElement(new TreePath(getCurrentPath(), qualifier)) instanceof TypeElement)
      names.add(0, receiver = "$" + start(reference));
    return replace(
        reference,
        "("
            + String.join(", ", names)
            + ") -> "
            + receiver
            + "."
            + reference.getName()
            + "("
            + arguments
            + ")");
  }

  private String reflected(
      DeclaredType owner, ExecutableElement method, String receiver, String arguments) {
    StringJoiner classes = new StringJoiner(", ");
    method
        .getParameters()
        .forEach(parameter -> classes.add(types.erasure(parameter.asType()) + ".class"));
    String call =
        "$call("
            + about(method)
            + ", new Class<?>[] {"
            + classes
            + "}, "
            + receiver
            + ", new Object[] {"
            + arguments
            + "})";
    TypeMirror result = ((ExecutableType) types.asMemberOf(owner, method)).getReturnType();
    if (!method.getTypeParameters().isEmpty()) result = types.erasure(result);
    return result.getKind() == TypeKind.VOID ? call : "((" + name(result) + ") " + call + ")";
  }

  private String name(TypeMirror type) {
    return (type.toString().contains("capture#") ? types.erasure(type) : type).toString();
  }

  private static String about(Element member) {
    return member.getEnclosingElement() + ".class, \"" + member.getSimpleName() + "\"";
  }

  private String receiver(Element member, Tree owner) {
    return member.getModifiers().contains(Modifier.STATIC) ? "null" : text(owner);
  }

  private boolean isHidden(Element member) {
    Set<Modifier> modifiers = member.getModifiers();
    boolean isNeighbour =
        task.getElements().getPackageOf(member).getQualifiedName().contentEquals(pack);
    return modifiers.contains(Modifier.PRIVATE)
        || !(isNeighbour || modifiers.contains(Modifier.PUBLIC));
  }

  private DeclaredType typeOf(Tree tree, TreePath parent) {
    TypeMirror type = trees.getTypeMirror(new TreePath(parent, tree));
    if (type instanceof TypeVariable variable) type = variable.getUpperBound();
    return type != null && type.getKind() == TypeKind.DECLARED ? (DeclaredType) type : null;
  }

  private List<Element> members(DeclaredType type, CharSequence name) {
    return type == null ? new ArrayList<>() : members((TypeElement) type.asElement(), name);
  }

  /** With those of its superclasses, even private ones. */
  private List<Element> members(TypeElement type, CharSequence name) {
    List<Element> found = new ArrayList<>();
    for (Element member : type.getEnclosedElements()) {
      if (member.getSimpleName().contentEquals(name)) found.add(member);
    }
    if (type.getSuperclass() instanceof DeclaredType base) found.addAll(members(base, name));
    return found;
  }

  private int start(Tree tree) {
    return (int) trees.getSourcePositions().getStartPosition(unit, tree);
  }

  private int end(Tree tree) {
    return (int) trees.getSourcePositions().getEndPosition(unit, tree);
  }

  private String text(Tree tree) {
    return source.substring(start(tree), end(tree));
  }

  private Void replace(Tree tree, String text) {
    // javac adds nodes that have no text, such as a lambda parameter's type.
    if (start(tree) >= 0 && end(tree) > start(tree))
      edits.add(new Edit(start(tree), end(tree), text));
    return null;
  }
}
