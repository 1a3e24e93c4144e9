// The editor's breakpoints, for the host to read and change.

const vscode = require("vscode");
const { describeDocuments } = require("./documents");
const { roundTrip } = require("./liveness");

/** @typedef {import("./relay").Json} Json */

// The ids of those that last for one session. The editor saves them like any other, so they are
// swept up after a host, or a whole window, that went away without removing them.
const TEMPORARY = "temporaryBreakpoints";

/**
 * @param {import("./relay").Relay} relay
 * @param {vscode.Memento} memory
 */
function relayBreakpoints(relay, memory) {
  /** @type {() => string[]} */
  const temporary = () => memory.get(TEMPORARY, []);

  /** @param {string[]} ids */
  function remove(ids) {
    const gone = new Set(ids);
    const found = vscode.debug.breakpoints.filter(({ id }) => gone.has(id));
    if (found.length) vscode.debug.removeBreakpoints(found);
  }

  relay.handle({
    async sweepBreakpoints() {
      await roundTrip(); // by when a new window has sent us its breakpoints
      remove(temporary());
      memory.update(TEMPORARY, []);
    },
    async breakpoints() {
      const documents = await describeDocuments();
      return { documents, breakpoints: vscode.debug.breakpoints.flatMap(describe) };
    },
    changeBreakpoints({ removed, added }) {
      /** @type {string[]} */
      const ids = [];
      const marked = temporary().filter((id) => !removed.includes(id));
      const made = added.map((/** @type {Json} */ mark) => {
        const breakpoint = create(mark);
        ids.push(breakpoint.id);
        if (mark.temporary) marked.push(breakpoint.id);
        return breakpoint;
      });
      memory.update(TEMPORARY, marked);
      remove(removed);
      if (made.length) vscode.debug.addBreakpoints(made);
      return { ids };
    },
  });
  return [
    vscode.debug.onDidChangeBreakpoints(() => relay.tell("breakpointsChanged")),
    relay.onDidDisconnect(() => remove(temporary())),
  ];
}

/**
 * @param {vscode.Breakpoint} breakpoint
 * @returns {Json[]} nothing for a kind that the host cannot hold
 */
function describe(breakpoint) {
  const { id, enabled, condition, hitCondition, logMessage } = breakpoint;
  const common = { id, enabled, condition, hitCondition, logMessage };
  if (breakpoint instanceof vscode.FunctionBreakpoint && breakpoint.functionName) {
    return [{ ...common, function: breakpoint.functionName }];
  }
  if (breakpoint instanceof vscode.SourceBreakpoint && breakpoint.location.uri.scheme === "file") {
    const { uri, range } = breakpoint.location;
    return [{ ...common, path: uri.fsPath, line: range.start.line + 1 }];
  }
  return [];
}

/** @param {Json} mark */
function create({ path, line, function: name, enabled, condition, hitCondition, logMessage }) {
  if (!path) {
    return new vscode.FunctionBreakpoint(name, enabled, condition, hitCondition, logMessage);
  }
  const place = new vscode.Location(vscode.Uri.file(path), new vscode.Position(line - 1, 0));
  return new vscode.SourceBreakpoint(place, enabled, condition, hitCondition, logMessage);
}

module.exports = { relayBreakpoints };
