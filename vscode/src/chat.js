// The editor's own chat gets the tools as an MCP server, or else as language model tools.

const vscode = require("vscode");
const { findCommand } = require("./command");
const { folders } = require("./host");

/** @typedef {import("./host").Host} Host */
/** @typedef {import("./relay").Json} Json */
/** @typedef {import("./relay").Relay} Relay */

const PREFIX = "debugMcp_";

/**
 * Older editors and some forks lack either API.
 * @param {vscode.ExtensionContext} context
 * @param {Host} host
 * @param {Relay} relay
 */
function offerToChat(context, host, relay) {
  /** @type {Json[]} written from the host's tool table as the extension is packed */
  const tools = context.extension.packageJSON.contributes.languageModelTools;
  const registrations = [
    vscode.lm?.registerMcpServerDefinitionProvider?.("debugMcp", {
      provideMcpServerDefinitions: () => (folders().length ? [server(context, host)] : []),
    }),
    ...tools.map((tool) => vscode.lm?.registerTool?.(tool.name, chatTool(tool, relay))),
  ];
  return registrations.filter(Boolean);
}

/**
 * @param {vscode.ExtensionContext} context
 * @param {Host} host
 */
function server(context, host) {
  const [program, ...words] = findCommand(context);
  const args = [...words, "bridge", "--workspace", folders()[0]];
  const env = { DEBUG_MCP_WINDOW: host.window };
  const { version } = context.extension.packageJSON;
  return new vscode.McpStdioServerDefinition("debug-mcp", program, args, env, version);
}

/**
 * @param {Json} tool
 * @param {Relay} relay
 * @returns {vscode.LanguageModelTool<Json>}
 */
function chatTool(tool, relay) {
  const name = tool.name.slice(PREFIX.length);
  let calls = 0;
  return {
    prepareInvocation({ input }) {
      if (tool.tags.includes("read-only")) return {};
      const message = new vscode.MarkdownString().appendCodeblock(JSON.stringify(input), "json");
      return { confirmationMessages: { title: `Run ${name} in the debugger?`, message } };
    },
    async invoke({ input }, token) {
      if (!vscode.workspace.getConfiguration("debugMcp").get("languageModelTools")) {
        throw new Error("The setting debugMcp.languageModelTools is off.");
      }
      const id = `${name} ${++calls}`;
      const listener = token.onCancellationRequested(() => relay.tell("cancelTool", { id }));
      const call = relay.ask("callTool", { id, name, input });
      const { text } = await call.finally(() => listener.dispose());
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
    },
  };
}

module.exports = { offerToChat };
