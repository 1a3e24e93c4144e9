// Commands in the editor's terminals, as its shell integration reports them.

const { setImmediate: nextTurn } = require("node:timers/promises");
const vscode = require("vscode");

/** @typedef {vscode.TerminalShellExecution} Execution */

const INTEGRATION_MILLISECONDS = 30_000;

/** @type {WeakMap<vscode.Terminal, number>} */
const ids = new WeakMap();
let lastId = 0;

/** @param {import("./relay").Relay} relay */
function relayTerminals(relay) {
  /** @type {WeakMap<Execution, { id: number, read: Promise<void> }>} */
  const followed = new WeakMap();

  /**
   * @param {vscode.Terminal} terminal
   * @param {Execution} execution
   */
  function follow(terminal, execution) {
    if (followed.has(execution)) return;
    const id = ++lastId;
    const announce = () => {
      const { name } = terminal;
      const command = execution.commandLine.value;
      relay.tell("commandBegan", { id, terminal: idOf(terminal), name, command });
    };
    /** @type {Promise<void> | undefined} with its first output, by when a task has its process */
    let announced;
    const whenAnnounced = () => (announced ??= nextTurn().then(announce));
    const read = async () => {
      for await (const text of readFromNow(execution)) {
        await whenAnnounced();
        if (!relay.congested) relay.tell("commandOutput", { id, text });
      }
      await whenAnnounced();
    };
    followed.set(execution, { id, read: read() });
  }

  relay.handle({
    async openTerminal({ terminal: id, name, cwd }) {
      const open = withId(id);
      const terminal = open ?? vscode.window.createTerminal({ name, cwd, isTransient: true });
      terminal.show(true);
      if (!(await integrationOf(terminal))) {
        if (!open) terminal.dispose();
        throw new Error(
          "The editor's terminal reported no shell integration in 30 s, so its output cannot be read. " +
            "That needs terminal.integrated.shellIntegration.enabled, and bash, zsh, fish or pwsh.",
        );
      }
      return { terminal: idOf(terminal), shell: vscode.env.shell };
    },
    runCommand({ terminal: id, command, clear }) {
      const terminal = withId(id);
      if (!terminal?.shellIntegration) throw new Error("The terminal has closed.");
      // executeCommand drops what is half typed with Ctrl+C, and takes that for the command's end.
      if (clear) terminal.sendText(clear + command);
      else follow(terminal, terminal.shellIntegration.executeCommand(command));
    },
    async typeInTerminal({ terminal: id, process, text }) {
      const terminal = withId(process ? await terminalRunning(process) : id);
      if (!terminal) throw new Error("The terminal has closed.");
      terminal.sendText(text, false);
    },
    closeTerminal: ({ terminal }) => withId(terminal)?.dispose(),
  });
  return [
    vscode.window.onDidStartTerminalShellExecution((start) =>
      follow(start.terminal, start.execution),
    ),
    vscode.window.onDidEndTerminalShellExecution(async ({ execution, exitCode }) => {
      const command = followed.get(execution);
      await command?.read;
      if (command) relay.tell("commandEnded", { id: command.id, exitCode });
    }),
    vscode.window.onDidCloseTerminal((terminal) =>
      relay.tell("terminalClosed", {
        terminal: idOf(terminal),
        exitCode: terminal.exitStatus?.code,
      }),
    ),
  ];
}

/** @param {vscode.Terminal} terminal */
function idOf(terminal) {
  if (!ids.has(terminal)) ids.set(terminal, ++lastId);
  return ids.get(terminal);
}

/** @param {number | undefined} id */
function withId(id) {
  return vscode.window.terminals.find((terminal) => idOf(terminal) === id);
}

/**
 * @param {number} pid
 * @returns {Promise<number | undefined>} the terminal's id, within this turn of the event loop
 */
function terminalRunning(pid) {
  return new Promise((resolve) => {
    for (const terminal of vscode.window.terminals) {
      terminal.processId.then((other) => other === pid && resolve(idOf(terminal)));
    }
    setImmediate(resolve, undefined);
  });
}

/**
 * The editor subscribes a reader in a microtask. A quick command's start, output and end arrive in
 * one turn of the event loop, and so would be over by then. This runs that microtask at once.
 * @param {Execution} execution
 */
function readFromNow(execution) {
  const usual = globalThis.queueMicrotask;
  /** @type {(() => void)[]} */
  const queued = [];
  globalThis.queueMicrotask = (task) => queued.push(task);
  try {
    return execution.read();
  } finally {
    globalThis.queueMicrotask = usual;
    for (const task of queued) task();
  }
}

/**
 * @param {vscode.Terminal} terminal
 * @returns {Promise<vscode.TerminalShellIntegration | undefined>}
 */
async function integrationOf(terminal) {
  if (terminal.shellIntegration) return terminal.shellIntegration;
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      listener.dispose();
      resolve(terminal.shellIntegration);
    };
    const timer = setTimeout(finish, INTEGRATION_MILLISECONDS);
    const listener = vscode.window.onDidChangeTerminalShellIntegration(
      (change) => change.terminal === terminal && finish(),
    );
  });
}

module.exports = { relayTerminals, terminalRunning };
