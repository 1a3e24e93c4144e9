// jest. Its runner, jest-circus, tells a file's environment of each event of a test.

const { afterLoad, around } = require("./patching.cjs");

function nameOf(entry) {
  return entry.parent?.parent ? `${nameOf(entry.parent)} ${entry.name}` : entry.name;
}

function listen(environment, file, tests) {
  const { global } = environment;
  const shown = new Set();
  const bodies = new WeakMap();

  function show(error, test) {
    const retries = Number.parseInt(global[Symbol.for("RETRY_TIMES")], 10) || 0;
    if (shown.has(error) || (test && test.invocations <= retries)) return;
    shown.add(error);
    tests.fail(error, { test: test && nameOf(test), file, body: test && bodies.get(test) });
  }

  /** A snapshot that differs is recorded, and its test goes on. */
  function keepSuppressed() {
    const list = global[Symbol.for("$$jest-matchers-object")]?.state.suppressedErrors;
    if (!list || Object.hasOwn(list, "push")) return;
    Object.defineProperty(list, "push", { value: list.push, writable: true });
    around(list, "push", (push, error) => {
      tests.keeper.keepHere(error);
      return push();
    });
  }

  return ({ name, test, hook, error }, state) => {
    if (name === "test_start") {
      if (tests.isPassedOver(nameOf(test), file)) test.mode = "skip";
      bodies.set(test, test.fn);
      shown.clear();
    } else if (name === "test_fn_start" || name === "hook_start") {
      tests.begin(hook ?? test);
      keepSuppressed();
    } else if (/^(test_fn|hook)_(success|failure)$/.test(name)) {
      if (name.endsWith("failure")) show(error, test ?? state.currentlyRunningTest);
      tests.end(hook ?? test);
    } else if (name === "error" && !state.currentlyRunningTest) {
      show(error);
    } else if (name === "test_done") {
      tests.ran();
      // This event's own handlers add what `expect` has recorded, and they run before ours.
      for (const each of test.errors) show(Array.isArray(each) ? (each[0] ?? each[1]) : each, test);
    }
  };
}

function watch(tests) {
  afterLoad(/\/node_modules\/jest-cli\/build\/index\.js$/, () => tests.forgivePauses());
  afterLoad(/\/node_modules\/jest-circus\/(build\/)?runner\.js$/, (module) => {
    tests.open();
    const runFile = module.exports.default ?? module.exports;
    module.exports = (...args) => {
      const [, , environment, , file] = args;
      const own = environment.handleTestEvent?.bind(environment);
      const listener = listen(environment, file, tests);
      environment.handleTestEvent = (event, state) => {
        listener(event, state);
        return own?.(event, state);
      };
      tests.keeper.share(environment.global);
      const run = runFile(...args);
      run
        .catch((error) => tests.fail(error, { file }))
        .then(() => tests.keeper.seeLibraries(false));
      return run;
    };
    tests.forgivePauses();
  });
}

module.exports = { watch };
