// Once a test or a hook has returned, vitest compares its time with its limit. It takes the clock
// for that as it loads, so that is when it is handed one that stands still during a pause.

const { callers } = require("./patching.cjs");

// Who gets each clock. The rest of vitest keeps `Date.now` for the tests' own use.
const READERS = {
  Date: /[\\/]@vitest[\\/]runner[\\/]/,
  performance: /[\\/](@vitest[\\/]runner|vitest[\\/]dist)[\\/]/,
};

function offer(clock, readers, keeper) {
  const descriptor = Object.getOwnPropertyDescriptor(clock, "now");
  const real = clock.now;
  const stopping = () => real.call(clock) - keeper.pausedMs;
  function get() {
    return readers.test(callers(get, 1)[0]?.getFileName()) ? stopping : real;
  }
  function withdraw() {
    if (Object.getOwnPropertyDescriptor(clock, "now")?.get !== get) return;
    if (descriptor) Object.defineProperty(clock, "now", descriptor);
    else delete clock.now;
  }
  function set(replacement) {
    withdraw();
    clock.now = replacement;
  }
  Object.defineProperty(clock, "now", { configurable: true, get, set });
  return withdraw;
}

/** Gives the functions that put `global`'s clocks back, to be called before any test loads. */
function offerClocks(global, keeper) {
  return Object.entries(READERS)
    .filter(([name]) => global[name])
    .map(([name, readers]) => offer(global[name], readers, keeper));
}

module.exports = { offerClocks };
