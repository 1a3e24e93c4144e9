// mocha. Its Runner is told of a failure once no retry is left, and before `afterEach`.

const { afterLoad, around } = require("./patching.cjs");

function watch(tests) {
  afterLoad(/\/node_modules\/mocha\/lib\/runnable\.c?js$/, ({ exports }) => {
    const { keeper } = tests;
    let latest;
    tests.open();
    around(exports.prototype, "run", function (run, done) {
      const { pausedMs } = keeper;
      const ownMs = (ms) => ms - (keeper.pausedMs - pausedMs);
      // Once a test has returned, this is compared with its time limit.
      let duration;
      Object.defineProperty(this, "duration", {
        configurable: true,
        enumerable: true,
        get: () => duration,
        set: (ms) => {
          duration = Math.max(0, ownMs(ms));
        },
      });
      // The last `beforeEach` starts its test from within `done`.
      tests.end(latest);
      latest = this;
      tests.begin(this);
      return run((...args) => {
        try {
          return done(...args);
        } finally {
          tests.end(this);
        }
      });
    });
  });
  afterLoad(/\/node_modules\/mocha\/lib\/runner\.c?js$/, ({ exports }) => {
    around(exports.prototype, "run", function (run) {
      this.on("pass", () => tests.ran());
      this.on("fail", (failed, error) => {
        const test = failed.type === "test" ? failed.fullTitle() : undefined;
        tests.fail(error, { test, file: failed.file, body: failed.fn });
      });
      // It adds the files that its config names to those that it is given.
      const isWanted = ({ file }) => !tests.within || !file || file.startsWith(tests.within);
      this.suite.suites = this.suite.suites.filter(isWanted);
      this.suite.tests = this.suite.tests.filter(isWanted);
      this.suite.eachTest((test) => {
        test.pending ||= tests.isPassedOver(test.fullTitle(), test.file);
      });
      return run();
    });
  });
  // It takes the timer as it loads.
  afterLoad(/\/node_modules\/mocha\/lib\/utils\.c?js$/, () => tests.forgivePauses());
}

module.exports = { watch };
