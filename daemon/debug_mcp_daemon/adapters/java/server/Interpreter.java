package debugmcp;

import com.sun.jdi.ArrayReference;
import com.sun.jdi.ClassNotLoadedException;
import com.sun.jdi.Field;
import com.sun.jdi.IntegerValue;
import com.sun.jdi.InvalidTypeException;
import com.sun.jdi.Mirror;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.PrimitiveValue;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StringReference;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import com.sun.source.tree.ArrayAccessTree;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.CompoundAssignmentTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.InstanceOfTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.ParameterizedTypeTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.PrimitiveTypeTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.Tree.Kind;
import com.sun.source.tree.TypeCastTree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreeScanner;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Evaluates javac's tree of an expression over JDI. That is quick, sees private members, and needs
 * to run no code for names and operators. What needs static types or new classes goes to {@link
 * Snippets}.
 */
final class Interpreter {
  private static final Set<Kind> COMPILED =
      EnumSet.of(
          Kind.LAMBDA_EXPRESSION,
          Kind.MEMBER_REFERENCE,
          Kind.NEW_ARRAY,
          Kind.CONDITIONAL_EXPRESSION,
          Kind.SWITCH_EXPRESSION,
          Kind.CLASS,
          Kind.BINDING_PATTERN,
          Kind.ARRAY_TYPE);

  private final Scope scope;
  private final VirtualMachine vm;
  private final Calls calls;
  // The types of the parts that have been evaluated, where they are known.
  private final Map<Tree, String> declared = new HashMap<>();

  private Interpreter(Scope scope) {
    this.scope = scope;
    vm = scope.program().vm;
    calls = new Calls(scope);
  }

  static Value evaluate(Scope scope, String text) throws Exception {
    String expression = text.strip().replaceFirst(";$", "");
    // A variable's name alone does not have to wait for the parser to load.
    Scope.Place named = expression.matches("[\\w$]+") ? scope.variable(expression) : null;
    if (named != null) return named.get();
    ExpressionTree tree;
    try {
      tree = Javac.parse(expression);
    } catch (Refusal noExpression) {
      BlockTree block = Javac.parseStatements(expression);
      if (block == null) throw noExpression;
      List<Tree> statements = new ArrayList<>(block.getStatements());
      statements.removeIf(statement -> statement.getKind() == Kind.EMPTY_STATEMENT);
      if (statements.isEmpty()) throw noExpression;
      if (statements.get(statements.size() - 1) instanceof VariableTree variable)
        throw new Refusal(
            "The JVM cannot add a variable to a frame, so "
                + variable.getName()
                + " would be lost. Give just the expression.");
      return scope.program().snippets.run(scope, expression, block);
    }
    if (tree instanceof AssignmentTree assignment && needsCompiler(assignment.getExpression())) {
      Interpreter interpreter = new Interpreter(scope);
      Scope.Place place = interpreter.place(assignment.getVariable());
      return interpreter.assign(
          place,
          scope
              .program()
              .snippets
              .run(scope, assignment.getExpression().toString(), assignment.getExpression()),
          false);
    }
    return needsCompiler(tree)
        ? scope.program().snippets.run(scope, expression, tree)
        : new Interpreter(scope).value(tree);
  }

  static Scope.Place place(Scope scope, String text) throws Exception {
    return new Interpreter(scope).place(Javac.parse(text));
  }

  private static boolean needsCompiler(Tree tree) {
    Set<Kind> kinds = EnumSet.noneOf(Kind.class);
    new TreeScanner<Void, Void>() {
      @Override
      public Void scan(Tree node, Void unused) {
        if (node != null) kinds.add(node.getKind());
        return super.scan(node, unused);
      }
    }.scan(tree, null);
    return !Collections.disjoint(kinds, COMPILED);
  }

  private Value value(Tree tree) throws Exception {
    if (tree instanceof ParenthesizedTree inner) return value(inner.getExpression());
    if (tree instanceof LiteralTree literal) return literal(literal.getValue());
    if (tree instanceof BinaryTree binary) return binary(binary);
    if (tree instanceof UnaryTree unary) return unary(unary);
    if (tree instanceof MethodInvocationTree call) {
      Calls.Typed result = call(call);
      declared.put(tree, result.type());
      return result.value();
    }
    if (tree instanceof NewClassTree made)
      return calls
          .call(type(made.getIdentifier()), null, "<init>", values(made.getArguments()))
          .value();
    if (tree instanceof TypeCastTree cast) return cast(value(cast.getExpression()), cast.getType());
    if (tree instanceof ArrayAccessTree) return place(tree).get();
    if (tree instanceof InstanceOfTree test) {
      Value value = value(test.getExpression());
      return vm.mirrorOf(value != null && Mirrors.isA(value.type(), type(test.getType()).name()));
    }
    if (tree instanceof AssignmentTree assignment)
      return assign(place(assignment.getVariable()), value(assignment.getExpression()), false);
    if (tree instanceof CompoundAssignmentTree assignment) {
      Scope.Place place = place(assignment.getVariable());
      Kind operator = Kind.valueOf(tree.getKind().name().replace("_ASSIGNMENT", ""));
      return assign(place, operate(operator, place.get(), value(assignment.getExpression())), true);
    }
    Object meaning = meaning(tree);
    if (meaning instanceof ReferenceType type) return type.classObject();
    if (meaning instanceof String) throw unknown(tree);
    return meaning instanceof Scope.Place place ? place.get() : (Value) meaning;
  }

  private List<Calls.Typed> values(List<? extends Tree> trees) throws Exception {
    List<Calls.Typed> values = new ArrayList<>();
    for (Tree tree : trees) values.add(new Calls.Typed(value(tree), declaredType(tree)));
    return values;
  }

  /** Of a part that has been evaluated. Null if only its value can tell. */
  private String declaredType(Tree tree) throws Exception {
    if (tree instanceof ParenthesizedTree inner) return declaredType(inner.getExpression());
    if (tree instanceof TypeCastTree cast)
      return cast.getType() instanceof PrimitiveTypeTree ? null : type(cast.getType()).name();
    if (!(tree instanceof ArrayAccessTree access)) return declared.get(tree);
    String array = declaredType(access.getExpression());
    return array != null && array.endsWith("[]") ? array.substring(0, array.length() - 2) : null;
  }

  private Object meaning(Tree tree) throws Exception {
    Object meaning = lookUp(tree);
    if (meaning instanceof Scope.Place place) declared.put(tree, place.declaredType());
    return meaning;
  }

  /**
   * Of a name, with or without dots: a place, a value, a class, or as a string what may be a
   * package.
   */
  private Object lookUp(Tree tree) throws Exception {
    if (tree instanceof IdentifierTree identifier) {
      String name = identifier.getName().toString();
      if (name.equals("this") && scope.frame().thisObject() != null) {
        declared.put(tree, scope.type().name());
        return scope.frame().thisObject();
      }
      Object found = scope.variable(name);
      if (found == null && Character.isUpperCase(name.charAt(0))) found = scope.typeNamed(name);
      return found == null ? name : found;
    }
    if (!(tree instanceof MemberSelectTree select))
      throw new Refusal(tree + " cannot be evaluated here.");
    String name = select.getIdentifier().toString();
    Object owner = owner(select.getExpression());
    if (owner instanceof String pack) {
      ReferenceType type =
          Character.isUpperCase(name.charAt(0)) ? scope.qualified(pack + "." + name) : null;
      return type == null ? pack + "." + name : type;
    }
    if (owner instanceof ArrayReference array && name.equals("length"))
      return vm.mirrorOf(array.length());
    ObjectReference object = owner instanceof ObjectReference it ? it : null;
    ReferenceType type = object != null ? object.referenceType() : (ReferenceType) owner;
    if (object == null && name.equals("class")) return type.classObject();
    Field field = type.fieldByName(name);
    if (field != null && (object != null || field.isStatic()))
      return new Scope.FieldPlace(object, field);
    ReferenceType nested = object == null ? scope.qualified(type.name() + "$" + name) : null;
    if (nested == null)
      throw new Refusal(Mirrors.shortName(type.name()) + " has no field " + name + ".");
    return nested;
  }

  /** What stands before a dot: an object, a class or a package. */
  private Object owner(Tree tree) throws Exception {
    Object owner =
        tree instanceof IdentifierTree || tree instanceof MemberSelectTree
            ? meaning(tree)
            : value(tree);
    if (owner instanceof Scope.Place place) owner = place.get();
    if (owner == null) throw new Refusal("NullPointerException: " + tree + " is null");
    // Kotlin's numbers have methods.
    return owner instanceof PrimitiveValue primitive ? calls.box(primitive) : owner;
  }

  private Scope.Place place(Tree tree) throws Exception {
    if (tree instanceof ArrayAccessTree access) {
      if (!(owner(access.getExpression()) instanceof ArrayReference array))
        throw new Refusal(
            access.getExpression() + " is not an array. For a list or a map, use get().");
      int index = Operators.number(value(access.getIndex())).intValue();
      if (index < 0 || index >= array.length())
        throw new Refusal(
            "ArrayIndexOutOfBoundsException: Index "
                + index
                + " out of bounds for length "
                + array.length());
      return new Scope.ItemPlace(array, index);
    }
    if (meaning(tree) instanceof Scope.Place place) return place;
    throw unknown(tree);
  }

  private ReferenceType type(Tree tree) throws Exception {
    if (meaning(tree instanceof ParameterizedTypeTree generic ? generic.getType() : tree)
        instanceof ReferenceType type) return type;
    throw unknown(tree);
  }

  private Refusal unknown(Tree tree) throws Exception {
    if (scope.isReplaced()) return new Refusal(Scope.REPLACED + ", so its locals are gone.");
    return new Refusal("cannot find symbol: " + tree);
  }

  private Value literal(Object constant) {
    if (constant instanceof String text) return scope.program().invoker.keep(vm.mirrorOf(text));
    if (constant instanceof Boolean truth) return vm.mirrorOf(truth.booleanValue());
    if (constant instanceof Character letter) return vm.mirrorOf(letter.charValue());
    if (constant instanceof Integer number) return vm.mirrorOf(number.intValue());
    if (constant instanceof Long number) return vm.mirrorOf(number.longValue());
    if (constant instanceof Float number) return vm.mirrorOf(number.floatValue());
    return constant instanceof Double number ? vm.mirrorOf(number.doubleValue()) : null;
  }

  private Calls.Typed call(MethodInvocationTree call) throws Exception {
    if (call.getMethodSelect() instanceof MemberSelectTree select) {
      if (!(owner(select.getExpression()) instanceof Mirror owner))
        throw unknown(select.getExpression());
      return calls.call(
          owner,
          declaredType(select.getExpression()),
          select.getIdentifier().toString(),
          values(call.getArguments()));
    }
    String name = call.getMethodSelect().toString();
    for (Mirror owner : scope.owners(name)) {
      if (!Calls.named(owner, name).isEmpty())
        return calls.call(owner, null, name, values(call.getArguments()));
    }
    throw unknown(call.getMethodSelect());
  }

  private Value unary(UnaryTree tree) throws Exception {
    String kind = tree.getKind().name();
    if (!kind.endsWith("CREMENT"))
      return Operators.unary(vm, tree.getKind(), value(tree.getExpression()));
    Scope.Place place = place(tree.getExpression());
    Value before = place.get();
    Value after =
        assign(
            place,
            operate(kind.endsWith("INCREMENT") ? Kind.PLUS : Kind.MINUS, before, vm.mirrorOf(1)),
            true);
    return kind.startsWith("PREFIX") ? after : before;
  }

  private Value binary(BinaryTree tree) throws Exception {
    Kind operator = tree.getKind();
    Value left = value(tree.getLeftOperand());
    if (operator == Kind.CONDITIONAL_AND || operator == Kind.CONDITIONAL_OR) {
      boolean isSettled = Operators.truth(left) == (operator == Kind.CONDITIONAL_OR);
      return vm.mirrorOf(Operators.truth(isSettled ? left : value(tree.getRightOperand())));
    }
    Value right = value(tree.getRightOperand());
    boolean isEquality = operator == Kind.EQUAL_TO || operator == Kind.NOT_EQUAL_TO;
    if (!isEquality || left instanceof PrimitiveValue || right instanceof PrimitiveValue)
      return operate(operator, left, right);
    boolean isSame;
    if (left instanceof StringReference a && right instanceof StringReference b && isKotlin())
      isSame = a.value().equals(b.value());
    else if (isKotlin() && left != null && right != null && !left.equals(right))
      isSame = Operators.truth(calls.call(left, "equals", List.of(right)));
    else
      isSame =
          Objects.equals(
              interned(left, tree.getLeftOperand()), interned(right, tree.getRightOperand()));
    return vm.mirrorOf(isSame == (operator == Kind.EQUAL_TO));
  }

  private boolean isKotlin() throws Exception {
    return String.valueOf(scope.program().session.sources.of(scope.type())).endsWith(".kt");
  }

  private Value interned(Value value, Tree tree) throws Exception {
    return tree.getKind() == Kind.STRING_LITERAL ? calls.call(value, "intern", List.of()) : value;
  }

  private Value operate(Kind operator, Value left, Value right) throws Exception {
    boolean joins =
        operator == Kind.PLUS
            && (left instanceof StringReference || right instanceof StringReference);
    return joins ? literal(text(left) + text(right)) : Operators.binary(vm, operator, left, right);
  }

  private String text(Value value) throws Exception {
    if (value instanceof StringReference text) return text.value();
    if (!(Mirrors.unboxed(value) instanceof ObjectReference object))
      return String.valueOf(Mirrors.unboxed(value));
    return text(
        scope
            .program()
            .invoker
            .call(
                scope.runner(),
                scope.qualified("java.lang.String"),
                "valueOf",
                "(Ljava/lang/Object;)Ljava/lang/String;",
                object));
  }

  private Value cast(Value value, Tree to) throws Exception {
    if (to instanceof PrimitiveTypeTree)
      return Operators.cast(value, Calls.primitive(to.toString()));
    Value boxed = calls.box(value);
    if (boxed != null && !Mirrors.isA(boxed.type(), type(to).name()))
      throw new Refusal(
          "ClassCastException: " + Operators.typeName(boxed) + " cannot be cast to " + to);
    return boxed;
  }

  private Value assign(Scope.Place place, Value value, boolean narrows) throws Exception {
    char type = place.signature().charAt(0);
    boolean isReference = type == 'L' || type == '[';
    Value converted = isReference ? calls.box(value) : Operators.cast(value, type);
    if (!isReference && !narrows) {
      Value plain = Mirrors.unboxed(value);
      boolean fits =
          plain instanceof IntegerValue whole
              && whole.value() == ((PrimitiveValue) converted).longValue();
      if (!fits && !Operators.widens(Operators.letter(plain), type))
        throw new Refusal(
            "possible lossy conversion from "
                + Operators.typeName(plain)
                + " to "
                + Operators.typeName(converted));
    }
    try {
      place.set(converted);
    } catch (ClassNotLoadedException missing) {
      scope.program().invoker.load(scope.runner(), missing.className(), scope.type().classLoader());
      place.set(converted);
    } catch (InvalidTypeException mismatch) {
      throw new Refusal(
          "incompatible types: " + Operators.typeName(converted) + " cannot be assigned to it.");
    }
    return converted;
  }
}
