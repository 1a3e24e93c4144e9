// The editor's tasks, whoever runs them. Their output comes by way of their terminals.

const vscode = require("vscode");
const { settingsFiles } = require("./launching");
const { terminalRunning } = require("./terminals");

/** @typedef {import("./relay").Json} Json */

/** @param {import("./relay").Relay} relay */
function relayTasks(relay) {
  /** @param {Json} wanted */
  const matches = (wanted) => (/** @type {vscode.Task} */ task) => {
    const { name, folder } = describe(task);
    return name === wanted.name && folder === (wanted.folder ?? undefined);
  };

  relay.handle({
    tasks: async () => ({
      tasks: (await vscode.tasks.fetchTasks()).map(describe),
      files: settingsFiles("tasks"),
    }),
    async runTask(wanted) {
      const task = (await vscode.tasks.fetchTasks()).find(matches(wanted));
      if (!task) throw new Error(`The editor no longer has the task ${wanted.name}.`);
      await vscode.tasks.executeTask(task);
    },
    stopTask(wanted) {
      vscode.tasks.taskExecutions.find(({ task }) => matches(wanted)(task))?.terminate();
    },
  });
  return [
    vscode.tasks.onDidStartTask(({ execution }) =>
      relay.tell("taskBegan", describe(execution.task)),
    ),
    vscode.tasks.onDidStartTaskProcess(async ({ execution, processId }) => {
      const terminal = await terminalRunning(processId);
      if (terminal) relay.tell("taskSpawned", { ...describe(execution.task), terminal });
    }),
    vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) =>
      relay.tell("taskExited", { ...describe(execution.task), exitCode }),
    ),
    vscode.tasks.onDidEndTask(({ execution }) => relay.tell("taskEnded", describe(execution.task))),
    relay.onDidConnect(() => {
      for (const { task } of vscode.tasks.taskExecutions) relay.tell("taskBegan", describe(task));
    }),
  ];
}

/** @param {vscode.Task} task */
function describe({ name, source, scope, definition, execution, isBackground }) {
  const { commandLine, process, command, args = [] } = /** @type {Json} */ (execution ?? {});
  const words = [commandLine ?? process ?? command, ...args].map((word) => word?.value ?? word);
  return {
    // As launch.json names them: a task that an extension found is "npm: build".
    name: source === "Workspace" || source === "User" ? name : `${source}: ${name}`,
    folder: typeof scope === "object" ? scope.uri.fsPath : undefined,
    type: definition.type === "$composite" ? undefined : definition.type,
    runs: words.join(" ") || undefined,
    background: isBackground,
  };
}

module.exports = { relayTasks };
