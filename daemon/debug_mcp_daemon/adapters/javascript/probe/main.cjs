// Preloaded into each Node process and worker thread of a launch. The host's side is ../probing.py.

const fs = require("node:fs");
const path = require("node:path");
const threads = require("node:worker_threads");
const { hasJoined, joinDebugger } = require("./joining.cjs");
const { howToStartAgain, recognize, runnerAbove } = require("./runners.cjs");

// They only start others, and are never what is being debugged.
const LAUNCHERS = new RegExp(
  "/(npm|npx|yarn|yarnpkg|pnpm|pnpx|corepack|nodemon|concurrently|cross-env|turbo|lerna" +
    "|npm-run-all2?|dotenv-cli)(-[\\d.]+)?(-cli)?(\\.[cm]?js)?$" +
    "|/node_modules/(npm|yarn|pnpm|corepack|nodemon|concurrently|cross-env|npm-run-all2?)/" +
    "|/tsx/dist/cli\\.[cm]js$",
);

function mainFile() {
  try {
    return fs.realpathSync(require.resolve(process.argv[1]));
  } catch {
    return "";
  }
}

function isLauncher(program) {
  const supervises = process.execArgv.some((word) => /^--(test|watch|watch-path=.*)$/.test(word));
  return supervises || LAUNCHERS.test(program.replaceAll(path.sep, "/"));
}

function install(settings) {
  const { Keeper } = require("./keeping.cjs");
  const { Failures } = require("./failures.cjs");
  const { Tests } = require("./tests.cjs");
  const keeper = new Keeper(settings);
  const failures = new Failures(keeper);
  const tests = new Tests(keeper, failures, settings);
  require("./evaluating.cjs").publish(keeper, failures);
  require("./crashes.cjs").watch(failures, tests, settings);
  require("./servers.cjs").watch(failures, tests);
  require("./jest.cjs").watch(tests);
  require("./mocha.cjs").watch(tests);
  require("./node_test.cjs").watch(tests);
  if (process.env.VITEST) require("./vitest.cjs").watch(tests);
}

function start(folder) {
  const settings = { ...JSON.parse(fs.readFileSync(path.join(folder, "settings.json"))), folder };
  if (!threads.isMainThread) {
    const runsLoaders = process.moduleLoadList.includes("NativeModule internal/modules/esm/worker");
    if (!runsLoaders && hasJoined(folder)) install(settings);
    return;
  }
  const program = mainFile();
  const runner = recognize(program, settings);
  const join = () => joinDebugger(folder, { program, runner: runnerAbove(), ...howToStartAgain() });
  // js-debug waits for the process that it had started, whatever that is.
  const isAwaited =
    !settings.isCommand && !process.env.VSCODE_INSPECTOR_OPTIONS?.includes("openerId");
  if (runner === "vitest" && !isAwaited) {
    // Its tests run elsewhere, and a debugger reaches a thread only through its process.
    const { Worker } = threads;
    threads.Worker = new Proxy(Worker, {
      construct(...args) {
        if (!hasJoined(folder)) join();
        return Reflect.construct(...args);
      },
    });
    require("node:module").syncBuiltinESMExports();
  } else if (isAwaited || !isLauncher(program)) {
    if (join() && runner !== "vitest") install(settings);
  }
}

module.exports = (folder) => {
  try {
    start(folder);
  } catch (error) {
    // Without its folder the session has ended, and the program goes on alone.
    if (fs.existsSync(folder)) console.error(`debug-mcp: its probe failed: ${error.stack}`);
  }
};
