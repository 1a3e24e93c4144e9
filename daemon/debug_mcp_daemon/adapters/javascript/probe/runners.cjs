// A test runner's own process, however it was started.

const fs = require("node:fs");
const path = require("node:path");

const SCRIPTS = /\/node_modules\/(?:(vitest)\/vitest\.mjs|(jest)(?:-cli)?\/bin\/|(mocha)\/bin\/)/;
const VITEST_WITHOUT_TESTS = /^(list|init|bench|--version|-v|--help|-h)$/;
// Inherited by its workers, which cannot be started again alone.
const START = "DEBUG_MCP_RUNNER";
// Options that are dropped, each with its value, and those that are added. Tests run one file at a
// time, and without coverage, whose counters a step would stop at.
const CHANGES = {
  vitest: [
    /^--(no-)?(coverage(\.enabled)?|file-?parallelism)(=|$)/i,
    ["--no-file-parallelism", "--coverage.enabled=false"],
  ],
  jest: [
    /^(-w|-i|--(no-)?(coverage|collect-?coverage|max-?workers|run-?in-?band))(=|$)/i,
    ["--runInBand", "--coverage=false"],
  ],
};

const ownWords = () => [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
const filterFor = (file, runner) =>
  runner === "jest" && !process.argv.includes("--runTestsByPath")
    ? file.replace(/[$()*+?[\]^{|}]/g, "\\$&")
    : file;

/** Gives its name, and amends its command line. */
function recognize(program, { folder, only }) {
  const name = SCRIPTS.exec(program.replaceAll(path.sep, "/"))?.slice(1).find(Boolean);
  const args = process.argv.slice(2);
  if (process.execArgv.includes("--test")) fs.writeFileSync(path.join(folder, "tested"), "");
  if (!name || (name === "vitest" && args.some((it) => VITEST_WITHOUT_TESTS.test(it)))) return null;
  process.env[START] = JSON.stringify({ name, words: ownWords(), cwd: process.cwd() });
  if (name === "vitest") fs.writeFileSync(path.join(folder, "tested"), "");
  if (CHANGES[name]) {
    const [dropped, added] = CHANGES[name];
    const isValue = (word, at) =>
      dropped.test(args[at - 1]) &&
      !args[at - 1].includes("=") &&
      /^(\d+%?|true|false)$/.test(word);
    const kept = args.filter((word, at) => !dropped.test(word) && !isValue(word, at));
    const end = kept.includes("--") ? kept.indexOf("--") : kept.length;
    kept.splice(
      end,
      0,
      ...added,
      ...(only && !args.includes(only.suite) ? [filterFor(only.suite, name)] : []),
    );
    process.argv.splice(2, args.length, ...kept);
  }
  return name;
}

function howToStartAgain() {
  const { [START]: runner, VSCODE_INSPECTOR_OPTIONS, VITEST, ...env } = process.env;
  const { words = ownWords(), cwd = process.cwd() } = JSON.parse(runner ?? "{}");
  // It makes a file report to `node --test`, in a format of its own.
  delete env.NODE_TEST_CONTEXT;
  return { words, cwd, env };
}

/** For a worker, whose script has a name that says nothing. */
function runnerAbove() {
  const { name } = JSON.parse(process.env[START] ?? "{}");
  return /[\\/](vitest|tinypool|workerpool|mocha)[\\/]/.test(process.argv[1]) ? name : undefined;
}

module.exports = { howToStartAgain, recognize, runnerAbove };
