// The ways in which the probe gets between a library and its callers.

const Module = require("node:module");

const waiting = [];

/** Replaces a method. `wrapper` gets a function that calls the original, and then the arguments. */
function around(owner, name, wrapper) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply: (original, self, args) =>
      wrapper.call(self, (...given) => original.apply(self, given.length ? given : args), ...args),
  });
}

/** Calls back with each CommonJS module whose path matches, before anything else has it. */
function afterLoad(pattern, patch) {
  if (waiting.push({ pattern, patch }) > 1) return;
  around(Module.prototype, "load", function (load, file) {
    const result = load();
    const path = String(file).replaceAll("\\", "/");
    for (const each of waiting) if (each.pattern.test(path)) each.patch(this);
    return result;
  });
}

/** The innermost calls that led to the running function `above`. */
function callers(above, count) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.prepareStackTrace = (_, sites) => sites;
    Error.stackTraceLimit = count;
    const holder = {};
    Error.captureStackTrace(holder, above);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

module.exports = { afterLoad, around, callers };
