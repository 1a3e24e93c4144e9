// What the runners have in common: which tests are running, where they wait, and their time limits.

const fs = require("node:fs");
const path = require("node:path");
const { promiseHooks } = require("node:v8");
const { around, callers } = require("./patching.cjs");

// Of a test's promises, this many are looked at to see whether the test itself awaits them.
const MAX_PROMISES = 5000;
const MAX_THROWS = 300;
const HOOKS = "node:internal/promise_hooks";
const RUNNERS_CODE = /[\\/](@vitest|vitest|jest-circus|mocha)[\\/]/;
// In vitest's vm pools, the runner's timers are jsdom's, which sets Node's.
const JSDOM = /[\\/]node_modules[\\/]jsdom[\\/]/;
const { writeFileSync } = fs;
// Before a test can fake it.
const now = performance.now.bind(performance);

class Tests {
  hasRunner = false;
  /** What was kept of each throw since the latest test began. */
  throws = [];

  #running = new Set();
  #hasRun = false;
  #forgives = false;
  #stopWatching = null;
  #counts = new Map();
  #waiting = null;
  #promises = 0;

  constructor(keeper, failures, { folder, only, within }) {
    Object.assign(this, { keeper, failures, folder, only, within });
  }

  /** A runner is about to load tests. */
  open() {
    if (this.hasRunner) return;
    this.hasRunner = true;
    this.#touch("tested");
    this.keeper.seeLibraries(false);
    this.keeper.onThrow = (kept) => {
      kept.waiting = this.#waiting?.frames;
      this.throws = [...this.throws.slice(-MAX_THROWS), kept];
    };
  }

  /** Time in a pause does not count towards the limits that runners set with this timer. */
  forgivePauses() {
    const { keeper } = this;
    const ownTime = () => now() - keeper.pausedMs;
    if (this.#forgives) return;
    this.#forgives = true;
    around(globalThis, "setTimeout", function wrapper(set, callback, ...rest) {
      const [, ...files] = callers(wrapper, 4).map((site) => site.getFileName());
      const isRunners = RUNNERS_CODE.test(files.find((file) => !JSDOM.test(file)));
      if (!(isRunners && rest[0] > 0 && typeof callback === "function")) return set();
      const { pausedMs } = keeper;
      const due = ownTime() + Number(rest[0]);
      const timer = set(
        (...args) => {
          const left = due - ownTime();
          if (keeper.pausedMs === pausedMs || left <= 0) return callback(...args);
          // The runner cancels this very timer, and Node has no public way to change its delay.
          timer._idleTimeout = Math.ceil(left);
          timer.refresh();
        },
        ...rest,
      );
      return timer;
    });
  }

  /** A test or a hook begins. `id` is any object of the runner's that stands for it. */
  begin(id) {
    this.#running.add(id);
    this.#waiting = null;
    this.#promises = 0;
    if (this.#running.size === 1) this.throws = [];
    this.keeper.seeLibraries(true);
    this.keeper.renew();
    if (this.keeper.isOn) this.#stopWatching ??= this.#watchAwaits();
  }

  end(id) {
    this.#running.delete(id);
    if (this.#running.size) return;
    this.#stopWatching?.();
    this.#stopWatching = this.#waiting = null;
  }

  /** A test has passed or failed, and was not skipped. */
  ran() {
    if (!this.#hasRun) this.#touch("ran");
    this.#hasRun = true;
  }

  /** `test` is the runner's name for it, if it is a test. `body` is its function. */
  fail(error, { test, file, body }) {
    this.ran();
    const key = `${file}\n${test}`;
    const earlier = this.#counts.get(key) ?? 0;
    this.#counts.set(key, earlier + 1);
    const definition = () => this.#definitionOf(body);
    const about = { test, suite: file ?? "", earlier };
    this.failures.stop(error, about, { waiting: this.#waiting?.frames, definition });
  }

  /** Whether a test is to be skipped, because another is being run again alone. */
  isPassedOver(test, file) {
    return Boolean(this.only) && !(this.only.name === test && this.only.suite === (file ?? ""));
  }

  /** What throws after an `await` no longer has the test beneath it, so its frame is kept there. */
  #watchAwaits() {
    const { keeper } = this;
    const init = (promise, parent) => {
      // To await what is not a promise makes two.
      if (parent && parent === this.#waiting?.promise) this.#waiting.promise = promise;
      if (!parent || this.#waiting || this.#running.size > 1) return;
      if (++this.#promises > MAX_PROMISES) return;
      const files = callers(init, 12).map((site) => site.getFileName());
      const [top, ...below] = files.filter((it) => it !== HOOKS).map((it) => keeper.isUsers(it));
      if (!top || below.includes(true)) return;
      this.#waiting = { promise, frames: keeper.mark()?.filter((frame) => frame.isUsers) };
    };
    const before = (promise) => {
      if (promise === this.#waiting?.promise) this.#waiting = null;
    };
    return promiseHooks.createHook({ init, before });
  }

  #definitionOf(body) {
    const { keeper } = this;
    if (typeof body !== "function") return null;
    const place = keeper.internals(body)["[[FunctionLocation]]"]?.value;
    const url = keeper.urlOf(place?.scriptId);
    return keeper.isUsers(url) ? [{ name: body.name, url, isUsers: true, ...place }] : null;
  }

  #touch(name) {
    try {
      writeFileSync(path.join(this.folder, name), "");
    } catch {
      // The session has ended.
    }
  }
}

module.exports = { Tests };
