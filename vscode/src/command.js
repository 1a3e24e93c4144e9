// Finds and runs the `debug-mcp` command. An editor started from the desktop has a bare PATH.

const { execFile } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

const PROGRAM = process.platform === "win32" ? "debug-mcp.exe" : "debug-mcp";
const REMEMBERED = "command";
const RUN_MILLISECONDS = 60_000;

/**
 * @param {vscode.ExtensionContext} context
 * @returns {string[]} the words before a subcommand
 */
function findCommand(context) {
  /** @type {string | undefined} */
  const setting = vscode.workspace.getConfiguration("debugMcp").get("command");
  if (setting) {
    const program = setting.replace(/^~(?=[/\\])/, () => os.homedir());
    if (isExecutable(program)) return [program];
    throw new Error(`The setting debugMcp.command is ${setting}, which is no program's full path.`);
  }
  const folders = [
    ...(process.env.PATH ?? "").split(path.delimiter),
    path.join(os.homedir(), ".local", "bin"), // pipx, uv and pip --user
    "/opt/homebrew/bin",
    "/usr/local/bin",
  ];
  /** @type {(string[] | undefined)[]} */
  const candidates = [
    context.extension.packageJSON.installedBy,
    context.globalState.get(REMEMBERED), // an update from inside the editor has no `installedBy`
    ...folders.map((folder) => [path.join(folder, PROGRAM)]),
  ];
  const found = candidates.find((words) => words && isExecutable(words[0]));
  if (!found) {
    throw new Error(
      "The debug-mcp command was not found. Install debug-mcp from its repository and run " +
        "`debug-mcp extension install`, or give its path in the setting debugMcp.command.",
    );
  }
  context.globalState.update(REMEMBERED, found);
  return found;
}

/** @param {string} file */
function isExecutable(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return path.isAbsolute(file) && fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/**
 * @param {string[]} words
 * @param {string} [cwd]
 * @returns {Promise<string>} its output, which a failing command may also have
 */
function run([program, ...args], cwd) {
  return new Promise((resolve, reject) => {
    const options = { cwd, timeout: RUN_MILLISECONDS, windowsHide: true };
    execFile(program, args, options, (error, output, complaint) => {
      if (error && !output) reject(new Error(complaint.trim() || error.message));
      else resolve(output);
    });
  });
}

module.exports = { findCommand, run };
