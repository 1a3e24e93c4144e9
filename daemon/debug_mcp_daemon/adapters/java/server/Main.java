package debugmcp;

import com.sun.jdi.VirtualMachine;

/**
 * A DAP server on the JDK's own debug interface, JDI.
 *
 * <p>With the argument {@code one} or {@code many}, it first prints a port, and then an empty line
 * once a JVM has connected there. A build tool may start many, which are taken in turn.
 *
 * <p>This thread reads requests. The session's worker answers them and judges events, so it alone
 * has state. Each JVM has one more thread, which sees to the events that cannot wait for the
 * worker.
 */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws Exception {
    Wire wire = new Wire();
    Connections connections = null;
    VirtualMachine first = null;
    if (args.length > 0) {
      connections = new Connections();
      System.out.println(connections.listen());
      first = connections.accept();
      if (args[0].equals("one")) {
        connections.stopListening();
        connections = null;
      }
      System.out.println();
    }
    Session session = new Session(wire, first, connections);
    for (Json request; (request = wire.read()) != null; ) session.take(request);
    System.exit(0);
  }
}
