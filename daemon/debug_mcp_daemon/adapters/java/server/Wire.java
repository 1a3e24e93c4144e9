package debugmcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;

/** DAP on the standard streams. */
final class Wire {
  private final InputStream in = System.in;
  private final PrintStream out = System.out;
  private int sequence;

  /** Null once the host has gone. */
  Json read() throws IOException {
    int length = 0;
    StringBuilder line = new StringBuilder();
    for (int c; (c = in.read()) >= 0; ) {
      if (c != '\n') {
        line.append((char) c);
        continue;
      }
      String header = line.toString().strip();
      line.setLength(0);
      if (header.isEmpty()) return Json.parse(new String(in.readNBytes(length), UTF_8));
      if (header.startsWith("Content-Length:"))
        length = Integer.parseInt(header.substring(15).strip());
    }
    return null;
  }

  void respond(Json request, Json body) {
    send(response(request).put("success", true).put("body", body));
  }

  void refuse(Json request, String why) {
    send(response(request).put("success", false).put("message", why));
  }

  void event(String name, Json body) {
    send(Json.of("type", "event", "event", name, "body", body));
  }

  void print(String line) {
    event("output", Json.of("category", "console", "output", line + "\n"));
  }

  private static Json response(Json request) {
    return Json.of(
        "type",
        "response",
        "request_seq",
        request.number("seq", 0),
        "command",
        request.text("command"));
  }

  private synchronized void send(Json message) {
    String text = message.put("seq", ++sequence).toString();
    out.writeBytes(("Content-Length: " + text.length() + "\r\n\r\n" + text).getBytes(UTF_8));
    out.flush();
  }
}
