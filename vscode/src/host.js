// The life of this window's Python host.

const { spawn } = require("node:child_process");
const { createHash } = require("node:crypto");
const os = require("node:os");
const readline = require("node:readline");
const vscode = require("vscode");
const { findCommand, run } = require("./command");

/** @typedef {import("./relay").Json} Json */
/** @typedef {"stopped" | "starting" | "running" | "failed"} State */

// The host's exit code after `debug-mcp reload`.
const RELOAD = 75;
const READ_AT_START = ["debugMcp.command", "debugMcp.httpPort"];
const MOST_CRASHES = 3;
const CRASH_MEMORY_MILLISECONDS = 5 * 60_000;
const EXIT_MILLISECONDS = 20_000;

class Host {
  /** @type {State} */
  state = "stopped";
  /** Why it is not running. */
  reason = "";
  /** @type {Json} what the host last said of itself */
  status = {};
  /** @type {string[]} */
  command = [];
  version = "";

  /** @type {import("node:child_process").ChildProcessWithoutNullStreams | undefined} */
  #process;
  /** @type {Promise<void> | undefined} */
  #stopping;
  /** @type {number[]} */
  #crashes = [];
  #didChange = new vscode.EventEmitter();
  onDidChange = this.#didChange.event;
  #context;
  #relay;
  #log;

  /**
   * @param {vscode.ExtensionContext} context
   * @param {import("./relay").Relay} relay
   * @param {vscode.LogOutputChannel} log
   */
  constructor(context, relay, log) {
    this.#context = context;
    this.#relay = relay;
    this.#log = log;
    // This survives a reload, as terminals do, and differs between two windows on one folder.
    this.window = createHash("sha256")
      .update(String(context.storageUri))
      .digest("hex")
      .slice(0, 12);
    context.environmentVariableCollection.persistent = false;
    context.environmentVariableCollection.replace("DEBUG_MCP_WINDOW", this.window);

    relay.handle({
      hello: ({ version }) => {
        this.version = version;
        relay.connect();
      },
      status: (status) => {
        this.status = status;
        if (!this.#stopping) this.#become("running");
      },
    });
    context.subscriptions.push(
      vscode.window.onDidChangeWindowState(({ focused }) => focused && relay.tell("focused")),
      vscode.workspace.onDidChangeWorkspaceFolders(() => {
        if (this.state === "starting" || !folders().length) this.restart();
        else relay.tell("folders", { folders: folders() });
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        const matters = READ_AT_START.some((name) => change.affectsConfiguration(name));
        if (matters && this.state !== "stopped") this.restart();
      }),
    );
  }

  async start() {
    await this.#stopping;
    this.#crashes = [];
    if (!this.#process) this.#spawn();
  }

  /**
   * @param {string} reason which agents are told too
   * @param {boolean} mayReturn whether they should wait for the next host
   */
  async stop(reason, mayReturn = false) {
    const child = this.#process;
    if (child && !this.#stopping) {
      this.#relay.tell("stopping", { reason, mayReturn });
      const timer = setTimeout(() => child.kill("SIGKILL"), EXIT_MILLISECONDS);
      this.#stopping = new Promise((resolve) => child.once("close", resolve)).then(() => {
        clearTimeout(timer);
        this.#stopping = undefined;
      });
      child.stdin.end();
    }
    this.#become("stopped", reason);
    await this.#stopping;
  }

  async restart() {
    await this.stop("This window's host was restarted.", true);
    await this.start();
  }

  /**
   * Run a subcommand in the first folder, whether or not the host is running.
   * @param {string[]} words
   */
  run(...words) {
    return run([...findCommand(this.#context), ...words], folders()[0]);
  }

  #spawn() {
    if (!vscode.workspace.isTrusted)
      return this.#become("stopped", "The workspace is not trusted.");
    if (!folders().length) return this.#become("stopped", "Open a folder first.");
    try {
      this.command = findCommand(this.#context);
    } catch (error) {
      return this.#fail(/** @type {Error} */ (error).message);
    }
    const [program, ...words] = this.command;
    const options = [`--id=${this.window}`, `--editor-pid=${process.pid}`];
    const port = vscode.workspace.getConfiguration("debugMcp").get("httpPort");
    if (typeof port === "number") options.push(`--http=${port}`);
    const child = spawn(program, [...words, "window", ...options, ...folders()], {
      cwd: os.homedir(),
      windowsHide: true,
    });
    this.#process = child;
    let lastWords = "";
    const note = (/** @type {string} */ line) => {
      const [, level, text] = /^(?:(INFO|WARNING|ERROR) )?(.*)/.exec(line) ?? [];
      lastWords = text;
      this.#log[level === "ERROR" ? "error" : level === "WARNING" ? "warn" : "info"](text);
    };
    readline.createInterface(child.stderr).on("line", note);
    child.on("error", (error) => note(error.message));
    child.on("close", (code, signal) => this.#closed(code, signal ? `Got ${signal}.` : lastWords));
    this.#relay.open(child.stdout, child.stdin);
    this.#become("starting");
  }

  /**
   * @param {number | null} code
   * @param {string} cause
   */
  #closed(code, cause) {
    this.#process = undefined;
    this.#relay.close();
    if (this.#stopping) return;
    if (code === 0) return this.#become("stopped", "The host exited. Its log says why.");
    if (code !== RELOAD) {
      this.#log.error(`The host crashed. ${cause}`);
      const recent = this.#crashes.filter((time) => Date.now() - time < CRASH_MEMORY_MILLISECONDS);
      this.#crashes = [...recent, Date.now()];
      if (this.#crashes.length >= MOST_CRASHES) {
        return this.#fail(
          `The debug-mcp host crashed ${MOST_CRASHES} times, and stays off. ${cause}`,
        );
      }
    }
    this.#spawn();
  }

  /** @param {string} reason */
  async #fail(reason) {
    this.#log.error(reason);
    this.#become("failed", reason);
    /** @type {Record<string, [string, ...string[]]>} */
    const remedies = {
      "Try Again": ["debugMcp.start"],
      Settings: ["workbench.action.openSettings", "debugMcp.command"],
      "Show Log": ["debugMcp.showLog"],
    };
    const choice = await vscode.window.showErrorMessage(reason, ...Object.keys(remedies));
    if (choice) vscode.commands.executeCommand(...remedies[choice]);
  }

  /** @param {State} state */
  #become(state, reason = "") {
    this.state = state;
    this.reason = reason;
    this.#didChange.fire(undefined);
  }
}

/** The workspace's folders on this machine. */
function folders() {
  const uris = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri);
  return uris.filter((uri) => uri.scheme === "file").map((uri) => uri.fsPath);
}

exports.Host = Host;
exports.folders = folders;
