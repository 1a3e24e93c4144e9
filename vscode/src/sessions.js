// Tells the host what passes between the editor and each of its debuggers.

const { isAbsolute } = require("node:path");
const vscode = require("vscode");
const { VIEW_TYPE } = require("./views");

/** @typedef {import("./relay").Json} Json */

/**
 * One start of one debugger. The editor's Restart begins another in the same session.
 * @typedef {object} Run
 * @property {number} id
 * @property {vscode.DebugSession} session
 * @property {Run} [parent]
 * @property {Map<string, Json>} story the last message of each kind that a new host must hear
 * @property {string[]} [filters] exception filters that replace the editor's, in its children too
 */

const REMOTE = "vscode-remote";
const RESUMES = /^(continue|next|step(In|Out|Back)|reverseContinue|goto|restartFrame)$/;
const TELLS = /^(configurationDone|stackTrace|disconnect|terminate)$/;
const SETS_UP = /^(initialize|launch|attach|set(Function)?Breakpoints|runInTerminal)$/;

/** @param {import("./relay").Relay} relay */
function relaySessions(relay) {
  /** @type {Map<number, Run>} */
  const runs = new Map();
  let lastId = 0;

  /** @param {vscode.DebugSession | undefined} session */
  const runOf = (session) => [...runs.values()].findLast((run) => run.session.id === session?.id);

  /** @param {number} id */
  function live(id) {
    const run = runs.get(id);
    if (!run) throw new Error("the debug session has ended");
    return run;
  }

  /** @param {Run} run */
  function announce({ id, parent, session }) {
    const { name, type, configuration } = session;
    const folder = session.workspaceFolder?.uri.fsPath;
    relay.tell("runBegan", { run: id, parent: parent?.id, name, type, folder, configuration });
  }

  /** @param {Run | undefined} run */
  function end(run) {
    if (run && runs.delete(run.id)) relay.tell("runEnded", { run: run.id });
  }

  /**
   * @param {vscode.DebugSession} session
   * @returns {vscode.DebugAdapterTracker | undefined}
   */
  function createDebugAdapterTracker(session) {
    if (session.type === VIEW_TYPE) return;
    end(runOf(session));
    /** @type {Run} */
    const run = { id: ++lastId, session, parent: runOf(session.parentSession), story: new Map() };
    runs.set(run.id, run);
    announce(run);
    /** @type {Map<number, Json>} */
    const asked = new Map();
    let filtered = false;

    /** @param {Json} message */
    function pass(message) {
      const kind = kindInStory(message);
      if (kind) {
        run.story.delete(kind);
        run.story.set(kind, message);
      }
      if (message.event !== "output" || !relay.congested) {
        relay.tell("runMessage", { run: run.id, message });
      }
    }

    return {
      onWillReceiveMessage(message) {
        if (message.type === "request") asked.set(message.seq, message.arguments);
        if (isWanted(message)) pass(message);
        const filters = filtersFor(run);
        if (message.command === "setExceptionBreakpoints" && filters && !filtered) {
          // Sent at once, this follows the editor's request and still precedes the program's start.
          filtered = true;
          session.customRequest(message.command, { filters }).then(undefined, () => {});
        }
      },
      onDidSendMessage(message) {
        const request = message.type === "response" ? asked.get(message.request_seq) : undefined;
        asked.delete(message.request_seq);
        if (isWanted(message)) pass({ ...message, request });
      },
      onExit: () => end(run),
      onWillStopSession: () => end(run),
    };
  }

  relay.handle({
    async runRequest({ run, command, args }) {
      const body = await live(run).session.customRequest(command, mapSources(args, toRemote));
      return mapSources(body, fromRemote);
    },
    stopRun: ({ run }) => vscode.debug.stopDebugging(live(run).session),
    exceptionFilters({ run, filters }) {
      if (runs.has(run)) live(run).filters = filters;
    },
  });
  return [
    vscode.debug.registerDebugAdapterTrackerFactory("*", { createDebugAdapterTracker }),
    vscode.debug.onDidChangeActiveStackItem((item) => {
      const run = runOf(item?.session);
      if (item instanceof vscode.DebugStackFrame) {
        const { threadId, frameId, session } = item;
        if (run) relay.tell("selected", { run: run.id, threadId, frameId });
        else relay.tell("viewSelected", { view: session.id, threadId, frameId });
      }
    }),
    relay.onDidConnect(() => {
      for (const run of runs.values()) {
        announce(run);
        for (const message of run.story.values())
          relay.tell("runMessage", { run: run.id, message });
      }
    }),
  ];
}

/**
 * A custom request passes through the interface, which in a remote window knows files by URI.
 * @param {any} value
 * @param {(path: string) => string} convert
 * @returns {any}
 */
function mapSources(value, convert) {
  const mapped = (/** @type {string} */ key, /** @type {any} */ inner) =>
    key === "source" && typeof inner?.path === "string"
      ? { ...inner, path: convert(inner.path) }
      : inner;
  return vscode.env.remoteName && value ? JSON.parse(JSON.stringify(value, mapped)) : value;
}

/** @param {string} path */
function toRemote(path) {
  const uri = vscode.Uri.file(path).with({ scheme: REMOTE, authority: "remote" });
  return isAbsolute(path) ? uri.toString() : path;
}

/** @param {string} path */
function fromRemote(path) {
  return path.startsWith(`${REMOTE}:`) ? vscode.Uri.parse(path).fsPath : path;
}

/**
 * @param {Run | undefined} run
 * @returns {string[] | undefined}
 */
function filtersFor(run) {
  return run && (run.filters ?? filtersFor(run.parent));
}

/**
 * Variables and sources are bulky, and the host asks for its own.
 * @param {Json} message
 */
function isWanted({ type, command, success }) {
  if (type === "event") return true;
  if (type === "response") return SETS_UP.test(command) || (RESUMES.test(command) && !success);
  return RESUMES.test(command) || TELLS.test(command);
}

/** @param {Json} message */
function kindInStory({ type, event, command, request }) {
  if (event === "stopped" || event === "continued" || RESUMES.test(command)) return "state";
  if (type === "response") return `${command} ${request?.source?.path}`;
  return event === "process" || command === "configurationDone" ? (event ?? command) : undefined;
}

module.exports = { relaySessions };
