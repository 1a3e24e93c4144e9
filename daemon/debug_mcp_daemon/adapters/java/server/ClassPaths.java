package debugmcp;

import com.sun.jdi.ObjectReference;
import com.sun.jdi.PathSearchingVirtualMachine;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Where the program's classes come from, which is what new code must be compiled against. */
final class ClassPaths {
  private ClassPaths() {}

  static List<Path> of(VirtualMachine vm) {
    if (!(vm instanceof PathSearchingVirtualMachine paths)) return List.of();
    Path base = Path.of(paths.baseDirectory());
    return paths.classPath().stream().map(entry -> base.resolve(entry).normalize()).toList();
  }

  /** With the module path, and what the loaders of these classes add. */
  static List<Path> of(VirtualMachine vm, List<ReferenceType> types) {
    Set<Path> entries = new LinkedHashSet<>();
    for (ReferenceType type : types) {
      for (Value loader = type.classLoader();
          loader != null;
          loader = Mirrors.field(loader, "parent")) {
        for (Value url : items(Mirrors.field(loader, "ucp", "path"))) {
          add(Mirrors.string(url, "protocol") + ":" + Mirrors.string(url, "path"), entries);
        }
        if (!loader.type().name().endsWith("$AppClassLoader")) continue;
        for (Value module : items(Mirrors.field(loader, "nameToModule"))) {
          Value uri = Mirrors.field(module, "location");
          add(Mirrors.string(uri, "scheme") + ":" + Mirrors.string(uri, "path"), entries);
        }
      }
    }
    entries.addAll(of(vm));
    return new ArrayList<>(entries);
  }

  private static List<Value> items(Value container) {
    Containers.Items items = container instanceof ObjectReference it ? Containers.of(it) : null;
    if (items == null) return List.of();
    return items.page(0, items.size()).stream().map(Containers.Item::value).toList();
  }

  private static void add(String address, Set<Path> entries) {
    if (!address.startsWith("file:")) return;
    try {
      entries.add(Path.of(URI.create(address)));
    } catch (IllegalArgumentException unescaped) {
      entries.add(Path.of(address.substring("file:".length())));
    }
  }
}
