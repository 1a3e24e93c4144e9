// node:test. Its events come late, and its Test class is private, so that is caught as it is used.

const { AsyncResource } = require("node:async_hooks");
const { around } = require("./patching.cjs");

// These follow from another failure.
const ECHOES = ["subtestsFailed", "cancelledByParent"];

const nameOf = (test) =>
  test.parent?.parent ? `${nameOf(test.parent)} > ${test.name}` : test.name;
const isSuite = (test) => test.constructor.name === "Suite";
const isTest = (test) => Boolean(test.parent) && !isSuite(test);

function patch(prototype, tests) {
  const file = process.argv[1];
  const shown = new WeakSet();

  function show(test, error) {
    if (!error || shown.has(test) || test.isTodo || ECHOES.includes(error.failureType)) return;
    shown.add(test);
    const isWrapped = error.code === "ERR_TEST_FAILURE" && error.cause !== error.message;
    const name = isTest(test) ? nameOf(test) : undefined;
    const cause = isWrapped && "cause" in error ? error.cause : error;
    tests.fail(cause, { test: name, file, body: test.fn });
  }

  around(prototype, "run", function (run) {
    if (!isTest(this)) return run();
    const name = nameOf(this);
    const wanted = tests.only?.name ?? "";
    const isKin = wanted.startsWith(`${name} > `) || name.startsWith(`${wanted} > `);
    if (tests.isPassedOver(name, file) && !isKin) {
      this.skip();
      this.fn = () => {};
    }
    // A subtest takes over from the test that awaits it.
    tests.end(this.parent);
    tests.begin(this);
    return run();
  });
  around(prototype, "fail", function (fail, error) {
    // A hook's failure comes again as that of its test or suite.
    if (this.parent && !this.error && !this.expectFailure) show(this, error);
    return fail();
  });
  around(prototype, "postRun", function (postRun) {
    if (this.parent && !this.expectFailure) show(this, this.error);
    if (isTest(this) && !this.skipped) tests.ran();
    tests.end(this);
    return postRun();
  });
}

function watch(tests) {
  // No other kind of AsyncResource has this field.
  Object.defineProperty(AsyncResource.prototype, "subtests", {
    configurable: true,
    set(value) {
      delete AsyncResource.prototype.subtests;
      this.subtests = value;
      if (this.constructor.name !== "Test") return;
      tests.open();
      patch(Object.getPrototypeOf(this), tests);
    },
  });
}

module.exports = { watch };
