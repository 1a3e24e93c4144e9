// The status bar item, its menu, and the mode switch.

const vscode = require("vscode");

/** @typedef {import("./host").Host} Host */

const ICONS = {
  stopped: "circle-slash",
  starting: "loading~spin",
  running: "debug",
  failed: "error",
};
const MODES = {
  full: "Agents may start, step and stop programs",
  assisted: "Agents may look, evaluate and set breakpoints; you run the program",
  "read-only": "Agents may only look",
};

/** @param {Host} host */
function showStatus(host) {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  item.name = "debug-mcp";
  item.command = "debugMcp.menu";
  const update = () => {
    item.text = `$(${ICONS[host.state]}) debug-mcp: ${summary(host)}`;
    const http = host.status.http ? `, also at ${host.status.http}` : "";
    item.tooltip = host.reason || `Shares this window's debugger with your agents${http}`;
  };
  update();
  item.show();
  return [item, host.onDidChange(update)];
}

/** @param {Host} host */
function summary({ state, status: { clients, mode } }) {
  if (state !== "running") return state;
  const agents = clients ? `${clients} agent${clients === 1 ? "" : "s"}` : "ready";
  return mode === "full" ? agents : `${agents}, ${mode}`;
}

/** @param {Host} host */
async function showMenu(host) {
  const whenOn = [
    { label: "$(debug-restart) Restart", command: "restart" },
    { label: "$(debug-stop) Stop", command: "stop" },
  ];
  const whenOff = [{ label: "$(play) Start", description: host.reason, command: "start" }];
  const isOn = host.state === "running" || host.state === "starting";
  const choice = await vscode.window.showQuickPick(
    [
      { label: "$(shield) Switch Mode", command: "switchMode" },
      { label: "$(plug) Manage Agent Clients", command: "manageClients" },
      ...(isOn ? whenOn : whenOff),
      { label: "$(output) Show Log", command: "showLog" },
    ],
    { title: `debug-mcp: ${summary(host)}` },
  );
  if (choice) await vscode.commands.executeCommand(`debugMcp.${choice.command}`);
}

/** @param {Host} host */
async function switchMode(host) {
  const choices = Object.entries(MODES).map(([label, detail]) => ({
    label,
    detail,
    description: host.state === "running" && label === host.status.mode ? "current" : undefined,
  }));
  const title = "What may agents do, in all of your workspaces?";
  const choice = await vscode.window.showQuickPick(choices, { title });
  if (!choice) return;
  const mode = (await host.run("mode", choice.label)).trim();
  if (mode !== choice.label) {
    vscode.window.showWarningMessage(`This workspace's .debug-mcp.toml keeps it in ${mode} mode.`);
  }
}

module.exports = { showMenu, showStatus, switchMode };
