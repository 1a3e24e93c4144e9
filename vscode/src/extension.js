// Starts a Python host for this window and relays the editor's APIs to it. The host decides
// everything about debugging.

const vscode = require("vscode");
const { relayBreakpoints } = require("./breakpoints");
const { offerToChat } = require("./chat");
const { manageClients, tendClients } = require("./clients");
const { relayDocuments } = require("./documents");
const { Host } = require("./host");
const { relayLaunching } = require("./launching");
const { watchInterface } = require("./liveness");
const { Relay } = require("./relay");
const { relaySessions } = require("./sessions");
const { showMenu, showStatus, switchMode } = require("./status");
const { relayTasks } = require("./tasks");
const { relayTerminals } = require("./terminals");
const { offerUpdate } = require("./update");
const { relayViews } = require("./views");

/** @type {import("./host").Host | undefined} */
let running;

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  const log = vscode.window.createOutputChannel("debug-mcp", { log: true });
  const relay = new Relay();
  const host = new Host(context, relay, log);
  running = host;

  const commands = {
    menu: () => showMenu(host),
    start: () => host.start(),
    stop: () => host.stop("The user stopped this window's host."),
    restart: () => host.restart(),
    showLog: () => log.show(),
    switchMode: () => switchMode(host),
    manageClients: () => manageClients(host),
  };
  context.subscriptions.push(
    log,
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`debugMcp.${name}`, run),
    ),
    ...relaySessions(relay),
    ...relayLaunching(relay),
    ...relayViews(relay),
    ...relayBreakpoints(relay, context.workspaceState),
    ...relayDocuments(relay),
    ...relayTasks(relay),
    ...relayTerminals(relay),
    ...offerToChat(context, host, relay),
    ...showStatus(host),
    watchInterface(host),
  );

  const note = (/** @type {Error} */ error) => log.warn(error.message);
  const firstConnection = relay.onDidConnect(() => {
    firstConnection.dispose();
    tendClients(host, context.globalState).catch(note);
  });
  relay.onDidConnect(() => offerUpdate(context, host).catch(note));

  if (vscode.workspace.getConfiguration("debugMcp").get("autoStart")) host.start();
}

function deactivate() {
  return running?.stop("The editor window closed or reloaded.", true);
}

module.exports = { activate, deactivate };
