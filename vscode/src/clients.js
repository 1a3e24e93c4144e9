// Registers the bridge with agent clients, by way of `debug-mcp install` and `uninstall`.

const vscode = require("vscode");

/** @typedef {import("./host").Host} Host */
/** @typedef {import("./relay").Json} Json */

const OFFERED = "offeredClients";
/** @type {Record<string, string>} */
const STATES = {
  absent: "not registered",
  current: "registered",
  different: "registered, with another command",
  moved: "registered, with a command that has moved",
  foreign: "has another server of this name",
};

/**
 * @param {Host} host
 * @param {string[]} words
 * @returns {Promise<Json[]>} a report on each client
 */
async function installer(host, ...words) {
  return JSON.parse(await host.run(...words, "--json")).clients;
}

/** @param {Host} host */
async function manageClients(host) {
  const scope = await vscode.window.showQuickPick(
    [
      { label: "user", description: "your own settings, for every project" },
      { label: "project", description: "this project's settings, which are fit to commit" },
    ],
    { title: "Register debug-mcp in which scope?" },
  );
  if (!scope) return;
  const inScope = `--scope=${scope.label}`;
  const reports = await installer(host, "install", inScope, "--repair", "--dry-run");
  const choices = reports.map((report) => ({
    label: report.title,
    description: `${STATES[report.state] ?? report.error}${report.found ? "" : " (not found here)"}`,
    detail: report.config,
    picked: ["current", "different", "moved"].includes(report.state),
    option: `--client=${report.client}`,
  }));
  const title = "Tick the clients that should have debug-mcp";
  const ticked = await vscode.window.showQuickPick(choices, { title, canPickMany: true });
  if (!ticked) return;
  const changes = {
    install: ticked.filter((choice) => !choice.picked),
    uninstall: choices.filter((choice) => choice.picked && !ticked.includes(choice)),
  };
  for (const [verb, chosen] of Object.entries(changes)) {
    const options = chosen.map((choice) => choice.option);
    if (options.length) announce(await installer(host, verb, inScope, ...options));
  }
}

/**
 * Mends entries whose command has moved, and offers to register each new client, once.
 * @param {Host} host
 * @param {vscode.Memento} memory
 */
async function tendClients(host, memory) {
  const reports = await installer(host, "install", "--repair");
  announce(reports.filter((report) => report.changes.length));
  /** @type {string[]} */
  const offered = memory.get(OFFERED, []);
  const fresh = reports.filter(
    // VS Code gets the server from this extension.
    ({ client, found, state }) =>
      found && state === "absent" && client !== "vscode" && !offered.includes(client),
  );
  if (!fresh.length) return;
  await memory.update(OFFERED, [...offered, ...fresh.map((report) => report.client)]);
  const names = fresh.map((report) => report.title).join(", ");
  const question = `Let ${names} use this window's debugger?`;
  const answer = await vscode.window.showInformationMessage(question, "Register", "Choose...");
  if (answer === "Register") {
    announce(await installer(host, "install", ...fresh.map(({ client }) => `--client=${client}`)));
  } else if (answer) {
    await manageClients(host);
  }
}

/** @param {Json[]} reports */
function announce(reports) {
  for (const { title, error, changes, notes } of reports) {
    if (error) {
      vscode.window.showErrorMessage(`${title}: ${error}`);
    } else if (changes.length) {
      const done = `${title}: ${changes[0].action} debug-mcp. If it is running, it may need a restart.`;
      vscode.window.showInformationMessage([done, ...notes].join(" "));
    }
  }
}

module.exports = { manageClients, tendClients };
