// Launch configurations: lists them, and starts them for the host.

const { setTimeout: delay } = require("node:timers/promises");
const vscode = require("vscode");
const { roundTrip } = require("./liveness");

/** @typedef {import("./relay").Json} Json */

const AMEND_MILLISECONDS = 10_000;

/** @param {import("./relay").Relay} relay */
function relayLaunching(relay) {
  /**
   * The host has the last word on each configuration, but cannot hold the person's F5 up for long.
   * @param {boolean} substituted whether the editor has filled in its variables
   * @returns {(folder: unknown, configuration: vscode.DebugConfiguration) => Promise<any>}
   */
  const amend = (substituted) => async (_folder, configuration) => {
    const unchanged = { configuration };
    const answer = await Promise.race([
      relay.ask("amend", { configuration, substituted }).catch(() => unchanged),
      delay(AMEND_MILLISECONDS, unchanged),
    ]);
    return answer.configuration; // none cancels the start
  };

  relay.handle({
    ping: roundTrip,
    async launchFiles() {
      await roundTrip(); // so that nothing is started in a window whose interface is dead
      return { files: settingsFiles("launch"), types: debuggerTypes() };
    },
    async python({ folder }) {
      // The Python extension's. Unless that is active, asking would start it.
      const command = "python.interpreterPath";
      if (!(await vscode.commands.getCommands(true)).includes(command)) return {};
      return { python: await vscode.commands.executeCommand(command, { workspaceFolder: folder }) };
    },
    async startDebugging({ folder, what }) {
      const where = folder
        ? vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder))
        : undefined;
      const options = { suppressSaveBeforeStart: true }; // the host asks for that, and tells of it
      return { started: await vscode.debug.startDebugging(where, what, options) };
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
