// A debugger type that shows a session which the host runs itself. The host is its adapter.

const vscode = require("vscode");

const VIEW_TYPE = "debug-mcp";

/** @param {import("./relay").Relay} relay */
function relayViews(relay) {
  /** @type {Map<string, vscode.EventEmitter<vscode.DebugProtocolMessage>>} */
  const views = new Map();

  /** @param {vscode.DebugSession} session */
  function createDebugAdapterDescriptor({ id, configuration }) {
    if (!(relay.connected && configuration.session)) {
      throw new Error("The type debug-mcp only shows sessions that an agent has started.");
    }
    const fromHost = new vscode.EventEmitter();
    views.set(id, fromHost);
    return new vscode.DebugAdapterInlineImplementation({
      onDidSendMessage: fromHost.event,
      handleMessage: (message) =>
        relay.tell("viewMessage", { view: id, session: configuration.session, message }),
      dispose: () => views.delete(id),
    });
  }

  relay.handle({ viewMessage: ({ view, message }) => views.get(view)?.fire(message) });
  return [
    vscode.debug.registerDebugAdapterDescriptorFactory(VIEW_TYPE, { createDebugAdapterDescriptor }),
    relay.onDidDisconnect(() => {
      for (const view of views.values()) view.fire({ type: "event", event: "terminated" });
    }),
  ];
}

module.exports = { VIEW_TYPE, relayViews };
