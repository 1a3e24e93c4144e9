// Launch configurations: lists them, and starts them for the host.

const vscode = require("vscode");
const { roundTrip } = require("./liveness");

/** @typedef {import("./relay").Json} Json */

/** @param {import("./relay").Relay} relay */
function relayLaunching(relay) {
  let starting = 0;

  /**
   * While the host starts something, it has the last word on each configuration.
   * @param {boolean} substituted whether the editor has filled in its variables
   * @returns {(folder: unknown, configuration: vscode.DebugConfiguration) => Promise<any>}
   */
  const amend = (substituted) => async (_folder, configuration) =>
    starting
      ? relay.ask("amend", { configuration, substituted }).then(
          (answer) => answer.configuration, // none cancels the start
          () => configuration,
        )
      : configuration;

  relay.handle({
    ping: roundTrip,
    async launchFiles() {
      await roundTrip(); // so that nothing is started in a window whose interface is dead
      return { files: settingsFiles("launch"), types: debuggerTypes() };
    },
    async startDebugging({ folder, what, view }) {
      const where = folder
        ? vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder))
        : undefined;
      const options = view ? { suppressSaveBeforeStart: true } : {};
      starting += 1;
      try {
        return { started: await vscode.debug.startDebugging(where, what, options) };
      } finally {
        starting -= 1;
      }
    },
  });
  return [
    vscode.debug.registerDebugConfigurationProvider("*", {
      resolveDebugConfiguration: amend(false),
      resolveDebugConfigurationWithSubstitutedVariables: amend(true),
    }),
  ];
}

/**
 * Each folder's launch.json or tasks.json, then the same section of the workspace's file and of
 * the user's settings.
 * @param {"launch" | "tasks"} section
 */
function settingsFiles(section) {
  const inspect = (/** @type {vscode.Uri | undefined} */ uri) =>
    vscode.workspace.getConfiguration(undefined, uri).inspect(section);
  const files = [
    ...(vscode.workspace.workspaceFolders ?? []).map(({ uri }) => ({
      folder: uri.fsPath,
      content: inspect(uri)?.workspaceFolderValue,
    })),
    { content: vscode.workspace.workspaceFile && inspect(undefined)?.workspaceValue },
    { content: inspect(undefined)?.globalValue },
  ];
  return files.filter((file) => file.content);
}

/** @returns {string[]} */
function debuggerTypes() {
  return vscode.extensions.all
    .flatMap((extension) => extension.packageJSON.contributes?.debuggers ?? [])
    .map((/** @type {Json} */ contribution) => contribution.type);
}

module.exports = { relayLaunching, settingsFiles };
