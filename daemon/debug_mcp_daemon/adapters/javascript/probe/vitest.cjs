// vitest, in a worker. Its runner has a method for each event of a test.

const vm = require("node:vm");
const { isMainThread } = require("node:worker_threads");
const { around } = require("./patching.cjs");
const { offerClocks } = require("./vitest_clock.cjs");

const WORKERS = /[\\/](vitest|tinypool)[\\/]dist[\\/]/;

function nameOf(task) {
  return task.suite && task.suite !== task.file
    ? `${nameOf(task.suite)} > ${task.name}`
    : task.name;
}

function join(runner, tests) {
  const { keeper } = tests;
  const shown = new WeakSet();

  function after(name, listener) {
    const original = runner[name];
    runner[name] = function (...args) {
      listener(...args);
      return original?.apply(this, args);
    };
  }

  /** vitest keeps only a copy of each error. */
  function original(copy) {
    const isIt = ({ error }) =>
      copy.stack ? error?.stack === copy.stack : String(error) === copy.message;
    const kept = tests.throws.findLast(isIt);
    return kept ? kept.error : copy;
  }

  function show(task, errors = task.result?.errors ?? []) {
    const test = task.type === "suite" ? undefined : nameOf(task);
    for (const copy of errors.filter((it) => !shown.has(it))) {
      shown.add(copy);
      tests.fail(original(copy), { test, file: task.file?.filepath });
    }
  }

  after("onBeforeRunTask", (test) => {
    if (tests.isPassedOver(nameOf(test), test.file.filepath)) test.mode = "skip";
  });
  after("onBeforeTryTask", (test) => {
    for (const earlier of test.result.errors ?? []) shown.add(earlier);
    tests.begin(test);
  });
  // Before `afterEach` has cleaned up.
  after("onTaskFinished", (test) => {
    const retries = test.retry?.count ?? test.retry ?? 0;
    const isFinal = !test.fails && test.result.retryCount >= retries;
    if (isFinal && test.result.state === "fail") show(test);
  });
  after("onAfterRunTask", (test) => {
    if (test.result.state === "fail") show(test);
    if (test.result.state === "pass") tests.ran();
    tests.end(test);
  });
  // One that skips itself gets no `onAfterRunTask`.
  after("onAfterRetryTask", (test) => test.result.pending && tests.end(test));
  after("onBeforeRunSuite", (suite) => suite.result?.state === "fail" && show(suite));
  after("onAfterRunSuite", (suite) => show(suite));
  after("onBeforeCollect", () => keeper.seeLibraries(false));
  // vitest fails the run for these, and no test. It leaves them to any listener but its own.
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    if (process.listenerCount(event) !== 1) continue;
    const [own] = process.listeners(event);
    process.off(event, own).on(event, (error, ...rest) => {
      if (process.listenerCount(event) === 1) tests.fail(error, {});
      own(error, ...rest);
    });
  }
}

/** Only a config file can name a runner, so ours is the one that vitest is seen to set up. */
function watch(tests) {
  const offers = [];
  function spy(objectClass) {
    around(objectClass, "defineProperty", (define, target, key) => {
      if (key === "__vitest_worker__" && vm.isContext(target)) {
        tests.keeper.share(target);
        offers.push(...offerClocks(vm.runInContext("globalThis", target), tests.keeper));
        spy(vm.runInContext("Object", target));
      } else if ((key === "moduleRunner" || key === "__vitest_executor") && target.importFile) {
        for (const withdraw of offers.splice(0).reverse()) withdraw();
        join(target, tests);
      }
      return define();
    });
  }
  const isWorker = () => WORKERS.test(process.argv[1]);
  if (isMainThread && !isWorker()) return;
  // A thread learns its script only after this preload, and may be one that a test started.
  process.nextTick(() => isWorker() && offers.push(...offerClocks(globalThis, tests.keeper)));
  tests.open();
  tests.forgivePauses();
  spy(Object);
}

module.exports = { watch };
