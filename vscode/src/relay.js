// Requests and events between the extension and its host, framed as in the Debug Adapter Protocol.

const vscode = require("vscode");

/** @typedef {Record<string, any>} Json */
/** @typedef {(body: Json) => unknown} Handler */

const HEADER = /Content-Length: (\d+)\r\n\r\n/;
const LONGEST_HEADER = 4096;
const LONGEST_MESSAGE = 30 << 20;
const LARGEST_BACKLOG = 8 << 20;

/** Outlives each host, so that handlers are registered once. */
class Relay {
  /** @type {Map<string, Handler>} */
  #handlers = new Map();
  /** @type {Map<number, (response: Json) => void>} */
  #waiting = new Map();
  /** @type {import("node:stream").Writable | undefined} */
  #output;
  #sequence = 0;
  #didConnect = new vscode.EventEmitter();
  #didDisconnect = new vscode.EventEmitter();

  connected = false;
  onDidConnect = this.#didConnect.event;
  onDidDisconnect = this.#didDisconnect.event;

  /**
   * @param {import("node:stream").Readable} input
   * @param {import("node:stream").Writable} output
   */
  open(input, output) {
    this.#output = output;
    output.on("error", () => {}); // the host's exit is reported by its process
    let buffer = Buffer.alloc(0);
    input.on("data", (/** @type {Buffer} */ chunk) => {
      buffer = Buffer.concat([buffer, chunk]);
      for (;;) {
        const header = HEADER.exec(buffer.toString("latin1", 0, LONGEST_HEADER));
        if (!header) {
          buffer = buffer.subarray(-LONGEST_HEADER / 2); // a wrapper script's chatter
          return;
        }
        const start = header.index + header[0].length;
        const end = start + Number(header[1]);
        if (buffer.length < end) return;
        const message = JSON.parse(buffer.toString("utf8", start, end));
        buffer = buffer.subarray(end);
        this.#receive(message, output);
      }
    });
  }

  /** The host is ready for events. */
  connect() {
    this.connected = true;
    this.#didConnect.fire(undefined);
  }

  close() {
    this.connected = false;
    this.#output = undefined;
    for (const settle of this.#waiting.values()) settle({ message: "The debug-mcp host stopped." });
    this.#waiting.clear();
    this.#didDisconnect.fire(undefined);
  }

  /** Whether the host has fallen so far behind that output should be dropped. */
  get congested() {
    return (this.#output?.writableLength ?? 0) > LARGEST_BACKLOG;
  }

  /** @param {Record<string, Handler>} handlers for the host's requests and events, by name */
  handle(handlers) {
    for (const [name, handler] of Object.entries(handlers)) this.#handlers.set(name, handler);
  }

  /**
   * @param {string} event
   * @param {Json} body
   */
  tell(event, body = {}) {
    if (this.connected) this.#output?.write(frame({ type: "event", event, body }) ?? "");
  }

  /**
   * @param {string} command
   * @param {Json} args
   * @returns {Promise<Json>}
   */
  async ask(command, args) {
    if (!this.connected)
      throw new Error("The debug-mcp host is not running. Run debug-mcp: Start.");
    const seq = ++this.#sequence;
    const request = frame({ seq, type: "request", command, arguments: args });
    if (!request) throw new Error("The request is too large.");
    this.#output?.write(request);
    /** @type {Json} */
    const response = await new Promise((settle) => this.#waiting.set(seq, settle));
    if (!response.success) throw new Error(response.message);
    return response.body;
  }

  /**
   * @param {Json} message
   * @param {import("node:stream").Writable} output where it came from, since hosts come and go
   */
  async #receive(message, output) {
    if (message.type === "response") {
      this.#waiting.get(message.request_seq)?.(message);
      this.#waiting.delete(message.request_seq);
    } else if (message.type === "event") {
      this.#handlers.get(message.event)?.(message.body);
    } else {
      const response = { type: "response", request_seq: message.seq };
      const answer = frame({ ...response, ...(await this.#answer(message)) });
      output.write(answer ?? frame({ ...response, message: "The answer is too large." }));
    }
  }

  /** @param {Json} request */
  async #answer({ command, arguments: args }) {
    const handler = this.#handlers.get(command);
    if (!handler) {
      return { message: `The extension has no ${command}. Run \`debug-mcp extension install\`.` };
    }
    try {
      return { success: true, body: await handler(args) };
    } catch (error) {
      return { message: error instanceof Error ? error.message : String(error) };
    }
  }
}

/** @param {Json} message */
function frame(message) {
  const body = JSON.stringify(message);
  const length = Buffer.byteLength(body);
  return length > LONGEST_MESSAGE ? undefined : `Content-Length: ${length}\r\n\r\n${body}`;
}

exports.Relay = Relay;
