package debugmcp;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The ways to reach a JVM. One that we start connects to us, so it opens no port of its own. */
final class Connections {
  private final ListeningConnector listener =
      named(Bootstrap.virtualMachineManager().listeningConnectors(), "SocketListen");
  private final Map<String, Connector.Argument> arguments = listener.defaultArguments();

  /** Gives the port. */
  String listen() throws Exception {
    arguments.get("localAddress").setValue("127.0.0.1");
    arguments.get("port").setValue("0");
    String address = listener.startListening(arguments);
    return address.substring(address.lastIndexOf(':') + 1);
  }

  VirtualMachine accept() throws Exception {
    return listener.accept(arguments);
  }

  void stopListening() throws Exception {
    listener.stopListening(arguments);
  }

  static VirtualMachine attach(Json request) throws Exception {
    int pid = request.number("processId", 0);
    AttachingConnector connector =
        named(
            Bootstrap.virtualMachineManager().attachingConnectors(),
            pid > 0 ? "ProcessAttach" : "SocketAttach");
    Map<String, Connector.Argument> arguments = connector.defaultArguments();
    String place =
        pid > 0 ? "pid " + pid : request.text("hostName") + ":" + request.number("port", 0);
    arguments.get("timeout").setValue("10000");
    if (pid > 0) {
      arguments.get("pid").setValue(String.valueOf(pid));
    } else {
      arguments.get("hostname").setValue(request.text("hostName"));
      arguments.get("port").setValue(String.valueOf(request.number("port", 0)));
    }
    try {
      return connector.attach(arguments);
    } catch (IOException error) {
      String cause = error.getMessage() == null ? "no JVM answered" : error.getMessage();
      throw new Refusal("Cannot attach to " + place + ": " + cause + ". " + request.text("advice"));
    }
  }

  private static <T extends Connector> T named(List<T> connectors, String name) {
    for (T connector : connectors) {
      if (connector.name().equals("com.sun.jdi." + name)) return connector;
    }
    throw new Refusal("This JDK has no " + name + " connector.");
  }
}
