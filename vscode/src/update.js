// Keeps the extension as new as the Python package that ships it.

const vscode = require("vscode");
const { run } = require("./command");

const DECLINED = "declinedVersion";

/**
 * @param {vscode.ExtensionContext} context
 * @param {import("./host").Host} host
 */
async function offerUpdate(context, host) {
  const { version } = host;
  const own = context.extension.packageJSON.version;
  const isNewer = version.localeCompare(own, "en", { numeric: true }) > 0;
  if (!isNewer || context.globalState.get(DECLINED) === version) return;

  const { showInformationMessage: ask } = vscode.window;
  const news = `debug-mcp ${version} is installed, and this extension is ${own}.`;
  const answer = await ask(news, "Update Extension", "Skip This Version");
  if (answer === "Skip This Version") await context.globalState.update(DECLINED, version);
  if (answer !== "Update Extension") return;

  const file = vscode.Uri.joinPath(context.globalStorageUri, "debug-mcp.vsix");
  try {
    await run([...host.command, "extension", "build", file.fsPath]);
    await vscode.commands.executeCommand("workbench.extensions.installExtension", file);
  } catch (error) {
    vscode.window.showErrorMessage(
      `Cannot update (${error}). Run \`debug-mcp extension install\`.`,
    );
    return;
  }
  if (await ask(`The debug-mcp extension is now ${version}.`, "Reload Window")) {
    await vscode.commands.executeCommand("workbench.action.reloadWindow");
  }
}

module.exports = { offerUpdate };
