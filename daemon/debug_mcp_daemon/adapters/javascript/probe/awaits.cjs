// Keeps the frames that wait during a request. A promise that Node or a library rejects has none of
// the user's beneath it, and V8 does not pause as the `await` throws.

const { promiseHooks } = require("node:v8");
const { callers } = require("./patching.cjs");

// In each `RENEW_MS`, this many promises are looked at, and this many frames kept.
const MAX_PROMISES = 2000;
const MAX_AWAITS = 30;
const RENEW_MS = 2000;
const HOOKS = "node:internal/promise_hooks";
const { now } = Date;

class Awaits {
  #requests = 0;
  #stopWatching = null;
  /** By the promise that stands for the rest of the function. */
  #waiting = new WeakMap();
  #spent = { since: 0, promises: 0, awaits: 0 };

  constructor(keeper) {
    this.keeper = keeper;
  }

  watchUntilClosed(response) {
    if (now() - this.#spent.since > RENEW_MS)
      this.#spent = { since: now(), promises: 0, awaits: 0 };
    this.#requests += 1;
    this.#stopWatching ??= this.#watch();
    response.once("close", () => {
      if (--this.#requests) return;
      this.#stopWatching();
      this.#stopWatching = null;
    });
  }

  #watch() {
    const { keeper } = this;
    const init = (promise, awaited) => {
      const spent = this.#spent;
      if (!awaited || spent.awaits >= MAX_AWAITS || ++spent.promises > MAX_PROMISES) return;
      const site = callers(init, 3).find((it) => it.getFileName() !== HOOKS);
      if (!keeper.isUsers(site?.getFileName())) return;
      spent.awaits += 1;
      const frames = keeper.mark() ?? [];
      const first = frames.findIndex((frame) => frame.isUsers);
      if (first >= 0) this.#waiting.set(promise, { awaited, frames: frames.slice(first) });
    };
    const before = (promise) => {
      const waiting = this.#waiting.get(promise);
      if (!waiting) return;
      this.#waiting.delete(promise);
      const inside = keeper.internals(waiting.awaited);
      if (inside["[[PromiseState]]"]?.value !== "rejected") return;
      keeper.keepAwaiting(keeper.resolve(inside["[[PromiseResult]]"]), waiting.frames);
    };
    return promiseHooks.createHook({ init, before });
  }
}

module.exports = { Awaits };
