// The text that the person sees, where that may not be what is on disk.

const vscode = require("vscode");
const { roundTrip } = require("./liveness");

const LONGEST_TEXT = 4 << 20;
const TYPING_MILLISECONDS = 200;

/** @type {Set<vscode.TextDocument>} since they were last described */
const typedIn = new Set();

/** @param {import("./relay").Relay} relay */
function relayDocuments(relay) {
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  const tellSoon = () => {
    if (timer) return;
    timer = setTimeout(() => {
      timer = undefined;
      relay.tell("breakpointsChanged");
    }, TYPING_MILLISECONDS);
  };

  relay.handle({
    async saveBeforeStart() {
      const before = unsaved();
      const active = vscode.window.activeTextEditor?.document;
      const wanted = vscode.workspace.getConfiguration("debug", active).get("saveBeforeStart");
      if (before.length && wanted !== "none") await vscode.workspace.saveAll(false);
      return {
        saved: pathsOf(before.filter((each) => !each.isDirty)),
        unsaved: pathsOf(unsaved()),
      };
    },
  });
  return [
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (document.uri.scheme !== "file") return;
      // The editor moves breakpoints with their text only in a document that it shows.
      const isShown = vscode.window.visibleTextEditors.some((each) => each.document === document);
      if (document.isDirty && isShown) typedIn.add(document);
      // An event with no changes says that it has become saved or unsaved.
      if (!contentChanges.length || hasBreakpoints(document)) tellSoon();
    }),
    vscode.workspace.onDidCloseTextDocument((document) => {
      typedIn.delete(document);
      if (hasBreakpoints(document)) tellSoon();
    }),
  ];
}

/** Read the breakpoints in the same turn, and their lines are lines of these texts. */
async function describeDocuments() {
  if (typedIn.size) await roundTrip(); // an edit arrives before the moves that it causes
  const documents = [...new Set([...unsaved(), ...typedIn])].map((document) => ({
    path: document.uri.fsPath,
    text: document.getText(),
    isUnsaved: document.isDirty,
    wasTypedIn: typedIn.has(document),
  }));
  typedIn.clear();
  return documents.filter(({ text }) => text.length <= LONGEST_TEXT);
}

function unsaved() {
  return vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && uri.scheme === "file",
  );
}

/** @param {vscode.TextDocument[]} documents */
function pathsOf(documents) {
  return documents.map(({ uri }) => uri.fsPath);
}

/** @param {vscode.TextDocument} document */
function hasBreakpoints({ uri }) {
  return vscode.debug.breakpoints.some(
    (each) => each instanceof vscode.SourceBreakpoint && each.location.uri.fsPath === uri.fsPath,
  );
}

module.exports = { describeDocuments, relayDocuments };
