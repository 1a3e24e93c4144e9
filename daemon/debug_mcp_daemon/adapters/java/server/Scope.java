package debugmcp;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.ArrayReference;
import com.sun.jdi.ClassType;
import com.sun.jdi.Field;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.LocalVariable;
import com.sun.jdi.Mirror;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What names mean in one frame. The JVM's own frames are void after any call, so it keeps a depth.
 */
record Scope(Program program, ThreadReference thread, int depth) {
  private static final Pattern IMPORT =
      Pattern.compile("(?m)^\\s*import\\s+((?:static\\s+)?[\\w.$]+\\*?)");
  static final String REPLACED = "This call runs code that a hot swap has replaced";
  static final List<String> ALWAYS_IMPORTED =
      List.of("java.lang.*", "java.util.*", "java.util.stream.*");

  /** Something that can be read and assigned. */
  interface Place {
    Value get() throws Exception;

    void set(Value value) throws Exception;

    String signature();

    /** The name of the type that it was declared with, or null if type arguments decide that. */
    default String declaredType() {
      return null;
    }

    /** With its type arguments, where the class file has them. */
    default String genericSignature() {
      return null;
    }
  }

  record LocalPlace(Scope scope, LocalVariable variable) implements Place {
    @Override
    public Value get() throws Exception {
      return scope.frame().getValue(variable);
    }

    @Override
    public void set(Value value) throws Exception {
      scope.frame().setValue(variable, value);
    }

    @Override
    public String signature() {
      return variable.signature();
    }

    @Override
    public String declaredType() {
      return variable.typeName();
    }

    @Override
    public String genericSignature() {
      return variable.genericSignature();
    }
  }

  record FieldPlace(ObjectReference object, Field field) implements Place {
    @Override
    public Value get() {
      return field.isStatic() ? field.declaringType().getValue(field) : object.getValue(field);
    }

    @Override
    public void set(Value value) throws Exception {
      if (field.isFinal()) throw new Refusal(field.name() + " is final.");
      if (field.isStatic()) ((ClassType) field.declaringType()).setValue(field, value);
      else object.setValue(field, value);
    }

    @Override
    public String signature() {
      return field.signature();
    }

    @Override
    public String declaredType() {
      return Signatures.isVariable(field.genericSignature()) ? null : field.typeName();
    }

    @Override
    public String genericSignature() {
      return field.genericSignature();
    }
  }

  record ItemPlace(ArrayReference array, int index) implements Place {
    @Override
    public Value get() {
      return array.getValue(index);
    }

    @Override
    public void set(Value value) throws Exception {
      array.setValue(index, value);
    }

    @Override
    public String signature() {
      return array.type().signature().substring(1);
    }
  }

  StackFrame frame() throws IncompatibleThreadStateException {
    return thread.frame(depth);
  }

  ReferenceType type() throws IncompatibleThreadStateException {
    return frame().location().declaringType();
  }

  boolean isReplaced() throws IncompatibleThreadStateException {
    return program.oldCalls.has(thread, depth);
  }

  /** The thread on which methods run. */
  ThreadReference runner() {
    if (program.current == null)
      throw new Refusal(
          "The JVM runs methods only at a breakpoint or after a step, and not at a pause. Fields"
              + " and operators work.");
    return program.current;
  }

  /** Null if there is none. */
  Place variable(String name) throws Exception {
    try {
      LocalVariable local = isReplaced() ? null : frame().visibleVariableByName(name);
      if (local != null) return new LocalPlace(this, local);
    } catch (AbsentInformationException none) {
      // Its fields can still be read.
    }
    for (Mirror owner : owners(name)) {
      ObjectReference object = owner instanceof ObjectReference it ? it : null;
      ReferenceType type = object != null ? object.referenceType() : (ReferenceType) owner;
      // A subclass's field of the same name is not the one that this method sees.
      if (object != null && Mirrors.isA(type, type().name()) && type().fieldByName(name) != null)
        type = type();
      Field field =
          type.fieldByName(name) != null ? type.fieldByName(name) : type.fieldByName("val$" + name);
      if (field != null && (object != null || field.isStatic()))
        return new FieldPlace(object, field);
    }
    return null;
  }

  /** The objects and classes that may have a member of this bare name, innermost first. */
  List<Mirror> owners(String member) throws Exception {
    List<Mirror> owners = new ArrayList<>();
    for (ObjectReference object = frame().thisObject(); object != null; object = outer(object))
      owners.add(object);
    owners.add(type());
    for (String name : enclosing().subList(1, enclosing().size())) {
      ReferenceType type = loaded(name);
      if (type != null) owners.add(type);
    }
    for (String imported : imports()) {
      boolean isMeant =
          imported.startsWith("static")
              && (imported.endsWith("." + member) || imported.endsWith("*"));
      ReferenceType type =
          isMeant ? qualified(Mirrors.packageOf(imported.substring(6).strip())) : null;
      if (type != null) owners.add(type);
    }
    return owners;
  }

  /** Its class, and each around that. */
  List<String> enclosing() throws IncompatibleThreadStateException {
    List<String> names = new ArrayList<>();
    for (String name = type().name(); ; name = name.substring(0, name.lastIndexOf('$'))) {
      names.add(name);
      if (name.lastIndexOf('$') <= 0) return names;
    }
  }

  List<String> imports() throws IncompatibleThreadStateException {
    Path file = program.session.sources.of(type());
    return file == null
        ? List.of()
        : IMPORT.matcher(Sources.read(file)).results().map(found -> found.group(1)).toList();
  }

  /** The class that a simple name means here, or null. */
  ReferenceType typeNamed(String name) throws Exception {
    List<String> candidates = new ArrayList<>();
    for (String outer : enclosing()) candidates.add(outer + "$" + name);
    List<String> imports = new ArrayList<>(imports());
    imports.addAll(ALWAYS_IMPORTED);
    imports.replaceAll(imported -> imported.replaceFirst("static\\s+", ""));
    for (String imported : imports) {
      if (imported.endsWith("." + name)) candidates.add(imported);
    }
    String pack = Mirrors.packageOf(type().name());
    candidates.add(pack.isEmpty() ? name : pack + "." + name);
    for (String imported : imports) {
      if (imported.endsWith("*")) candidates.add(imported.replace("*", name));
    }
    for (String candidate : candidates) {
      ReferenceType type = qualified(candidate);
      if (type != null) return type;
    }
    return null;
  }

  /** By convention, what follows a name with a capital is a nested class. */
  ReferenceType qualified(String dotted) throws Exception {
    String name = dotted.replaceAll("(?<=(^|[.$])\\p{Lu}[\\w$]{0,200})\\.", "\\$");
    ReferenceType type = loaded(name);
    if (program.current == null || (type != null && type.isInitialized())) return type;
    return program.invoker.load(program.current, name, type().classLoader());
  }

  private ReferenceType loaded(String name) throws IncompatibleThreadStateException {
    ReferenceType found = null;
    for (ReferenceType type : program.vm.classesByName(name)) {
      if (type.isPrepared()
          && (found == null || java.util.Objects.equals(type.classLoader(), type().classLoader())))
        found = type;
    }
    return found;
  }

  private static ObjectReference outer(ObjectReference inner) {
    for (Field field : inner.referenceType().fields()) {
      if (field.name().startsWith("this$")) return (ObjectReference) inner.getValue(field);
    }
    return null;
  }
}
