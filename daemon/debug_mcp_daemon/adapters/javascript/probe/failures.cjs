// Stops the program at a failure, and tells the host which frames to show for it.

const { existsSync } = require("node:fs");
const { resolve } = require("node:path");
const util = require("node:util");
const vm = require("node:vm");
const { isObject } = require("./keeping.cjs");
const { placeOf } = require("./source_maps.cjs");

const MAX_MESSAGE_CHARS = 2000;
const MAX_CAUSES = 5;
// Their frames are left out, as the runners leave them out.
const ASSERTS =
  /^node:(internal\/)?assert|[\\/]node_modules[\\/](chai|expect|should|@?vitest|@jest)[\\/]/;
const AT = /^\s+at (?:async )?(?:(.*?) \()?(.*?):(\d+):(\d+)\)?$/gm;
// In a script of its own, since V8 does not stop in one that steps pass over.
const halt = vm.runInThisContext("(function debugMcpFailure() { debugger; })", "debug-mcp-failure");

const plain = (text) => util.stripVTControlCharacters(String(text)).slice(0, MAX_MESSAGE_CHARS);
const hasUsers = (frames) => Boolean(frames?.some((frame) => frame.isUsers));

function describe(error) {
  if (!isObject(error) || typeof error.message !== "string") {
    const message = typeof error === "string" ? error : util.inspect(error);
    return { type: "exception", message: plain(message) };
  }
  const isNamed = typeof error.name === "string" && error.name !== "Error";
  const type = isNamed ? error.name : error.constructor?.name;
  return { type: type && type !== "Object" ? type : "Error", message: plain(error.message) };
}

function classesOf(error) {
  const names = [];
  for (let link = error; isObject(link); link = Object.getPrototypeOf(link)) {
    names.push(link.constructor?.name);
  }
  return [...new Set(names.filter((name) => typeof name === "string"))];
}

function causesOf(error) {
  const causes = [];
  for (let cause = error?.cause; cause != null && causes.length < MAX_CAUSES; cause = cause.cause) {
    const { type, message } = describe(cause);
    causes.push(`caused by ${type}: ${message}`);
  }
  return causes;
}

class Failures {
  /** The frames of the failure at which the program stands. */
  frames = [];
  told = "";

  constructor(keeper) {
    this.keeper = keeper;
  }

  /**
   * `about` goes to the host as it is. `waiting` is where a test is suspended, and `definition`
   * gives the frames to show if no others are the user's.
   */
  stop(error, about = {}, { waiting, definition } = {}) {
    if (!this.keeper.isOn) return;
    try {
      const all = this.#framesOf(error, waiting, definition);
      const first = all.findIndex((frame) => frame.isUsers);
      const isAssertion = all.slice(0, first).some((frame) => ASSERTS.test(frame.url));
      this.frames = first > 0 && isAssertion ? all.slice(first) : all;
      const frames = this.frames.map((frame) => ({
        name: frame.name,
        kinds: frame.kinds,
        ...placeOf(frame, frame.isUsers && this.keeper.scriptOf(frame)),
      }));
      // Node puts the place of a syntax error above its message, and in no frame.
      const place = /^(.*:\d+)\n.*\n.*\n+SyntaxError/.exec(error?.stack)?.[1];
      const told = { ...describe(error), classes: classesOf(error), causes: causesOf(error) };
      this.told = Buffer.from(JSON.stringify({ ...told, place, frames, ...about })).toString("hex");
    } catch {
      // Its getters are the program's, and may throw.
      return this.stop("an error that cannot be read", about);
    }
    halt();
    this.frames = [];
  }

  #framesOf(error, waitingNow, definition) {
    const kept = this.keeper.find(error);
    const waiting = (kept ? kept.waiting : waitingNow) ?? [];
    const thrown = kept?.frames ?? [];
    if (hasUsers(thrown) && !kept.isOfAStep) {
      return [...thrown.slice(0, thrown.findLastIndex((frame) => frame.isUsers) + 1), ...waiting];
    }
    if (hasUsers(thrown)) return thrown;
    if (hasUsers(waiting)) return waiting;
    const listed = [...String(error?.stack ?? "").matchAll(AT)].map(([, name = "", ...place]) => {
      const [file, line, column] = place;
      // mocha takes its own folder off each path.
      const url = !/^\w+:/.test(file) && existsSync(file) ? resolve(file) : file;
      const isUsers = this.keeper.isUsers(url);
      return {
        name,
        url,
        lineNumber: line - 1,
        columnNumber: column - 1,
        isUsers,
        isFromText: true,
      };
    });
    return hasUsers(listed) ? listed : (definition?.() ?? (thrown.length ? thrown : listed));
  }
}

module.exports = { Failures };
