package debugmcp;

/** A failure whose message is for the user. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  Refusal(String message) {
    super(message);
  }

  static String explain(Throwable error) {
    return error instanceof Refusal ? error.getMessage() : error.toString();
  }
}
