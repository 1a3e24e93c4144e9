// Keeps the frames of each throw, with their variables, until it is known whether it was a failure.
//
// At a throw V8 only guesses whether anything will catch it, and in a test, a request or an ES
// module something always does. So V8 pauses at each, a second inspector session takes hold of the
// frames' scopes, and js-debug, which has asked for no such pauses, resumes at once.

const inspector = require("node:inspector");
const path = require("node:path");
const { setTimeout } = require("node:timers");
const vm = require("node:vm");

const KEY = Symbol.for("debug-mcp");
// A pause costs a few milliseconds. After this many in a test, or in `RENEW_MS`, throws in libraries
// are no longer seen; after twice as many, only those that look uncaught; and then none.
const ALLOWANCE = 100;
// The host has to take a step up again after each.
const ALLOWANCE_IN_A_STEP = 10;
const RENEW_MS = 2000;
const MAX_FRAMES = 100;
const MAX_OPENED_FRAMES = 20;
const MAX_SCRIPTS = 100_000;
const HAND_OVER = `function (self, ...scopes) {
  globalThis[Symbol.for("debug-mcp")]({ self, scopes, Function });
}`;
const { now } = Date;

const isObject = (value) => Object(value) === value;
const asArgument = ({ objectId, value, unserializableValue }) => ({
  objectId,
  value,
  unserializableValue,
});

class Keeper {
  /** Of the runner's timeouts, this much was the debugger's. */
  pausedMs = 0;
  /** The frames of the latest pause that was not for a throw. */
  standing = [];
  /** Set while a test runs: gives what else to keep with a throw. */
  onThrow = null;

  #session = new inspector.Session();
  #scripts = new Map();
  #kept = new WeakMap();
  #primitive = null;
  #handed = null;
  #marking = null;
  #round = 0;
  #spent = 0;
  #renewedAt = now();
  #pausedAt = 0;
  #asked = {};
  #seesLibraries;
  #stepping = false;
  #everyThrow;
  #stepStart = null;

  constructor({ mode, justMyCode }) {
    this.isOn = mode !== "none";
    this.#everyThrow = mode === "all";
    this.#seesLibraries = mode === "uncaught";
    const own = `[\\\\/]javascript[\\\\/]${path.basename(__dirname)}[\\\\/]\\w+\\.cjs$`;
    this.skipped = ["^node:", own, ...(justMyCode ? ["[\\\\/]node_modules[\\\\/]"] : [])];
    this.library = new RegExp(this.skipped.join("|"));
    this.channel = (given) => {
      this.#handed = given;
    };
    this.share(globalThis);
    this.#session.connect();
    this.#session.on("Debugger.scriptParsed", ({ params }) => {
      const { scriptId, url } = params;
      const sourceMapURL = this.isUsers(url) ? params.sourceMapURL : undefined;
      if (url && this.#scripts.size < MAX_SCRIPTS)
        this.#scripts.set(scriptId, { url, sourceMapURL });
    });
    this.#session.on("Debugger.paused", ({ params }) => this.#onPause(params));
    this.#session.on("Debugger.resumed", () => {
      this.pausedMs += now() - this.#pausedAt;
    });
    this.post("Debugger.enable");
    this.#apply();
  }

  /** Lets the frames of another realm be kept, such as the one in which jest runs a file. */
  share(global) {
    const own = vm.isContext(global) ? vm.runInContext("globalThis", global) : global;
    if (!(KEY in own)) Object.defineProperty(own, KEY, { value: this.channel });
  }

  /** A session in its own thread answers at once. Gives nothing if the request fails. */
  post(method, params) {
    let answer;
    this.#session.post(method, params, (_, result) => {
      answer = result;
    });
    return answer;
  }

  /** Handles to what only an inspector can see of an object, such as `[[PromiseResult]]`. */
  internals(object) {
    const { internalProperties = [] } = this.inspect(object);
    return Object.fromEntries(internalProperties.map((it) => [it.name, it.value]));
  }

  /** Its properties of every kind. Their handles last until the next call. */
  inspect(object) {
    this.channel.subject = object;
    const expression = 'globalThis[Symbol.for("debug-mcp")].subject';
    const objectGroup = "debug-mcp";
    this.post("Runtime.releaseObjectGroup", { objectGroup });
    const { objectId } = this.post("Runtime.evaluate", { expression, objectGroup }).result;
    this.channel.subject = null;
    return this.post("Runtime.getProperties", { objectId, ownProperties: true }) ?? {};
  }

  resolve(handle) {
    const { objectId } = handle.objectId ? handle : this.#global();
    return this.#handOver(objectId, [handle])?.self;
  }

  #global() {
    return this.post("Runtime.evaluate", { expression: "globalThis", objectGroup: "debug-mcp" })
      .result;
  }

  urlOf(scriptId) {
    return this.#scripts.get(scriptId)?.url ?? "";
  }

  scriptOf({ scriptId, url }) {
    if (scriptId) return this.#scripts.get(scriptId);
    const isIt = (script) => script.sourceMapURL && script.url.endsWith(url);
    return [...this.#scripts.values()].findLast(isIt);
  }

  isUsers(url) {
    return /^(file:|\/|\w:[\\/])/.test(url ?? "") && !this.library.test(url);
  }

  /** What was kept at the throw of this value. Failing that, where the step that threw it began. */
  find(error) {
    const primitive = Object.is(this.#primitive?.error, error) ? this.#primitive : null;
    const kept = isObject(error) ? this.#kept.get(error) : primitive;
    if (kept?.frames.some((frame) => frame.isUsers) || !this.#stepping) return kept;
    return { frames: this.#stepStart ?? [], isOfAStep: true };
  }

  /** The caller's own frames, or nothing if the allowance has run out. */
  mark() {
    if (this.#stepping || !this.isOn || this.#spent >= ALLOWANCE) return null;
    const mark = {};
    this.#marking = mark;
    try {
      throw mark;
    } catch {
      this.#marking = null;
    }
    return mark.frames;
  }

  /** For an error that is recorded and not thrown. */
  keepHere(error) {
    const frames = this.mark();
    if (frames && isObject(error)) this.#kept.set(error, { error, frames, round: this.#round });
  }

  /** For an error that came out of an `await`, unless the user's code is known to have thrown it. */
  keepAwaiting(error, frames) {
    if (!isObject(error) || this.#kept.get(error)?.frames.some((frame) => frame.isUsers)) return;
    this.#kept.set(error, { error, frames, round: this.#round });
  }

  /** The host calls it: a step would end at a pause, and a trace wants every throw. */
  steer(stepping, everyThrow) {
    this.#stepping = stepping;
    this.#everyThrow = everyThrow;
    this.#stepStart = stepping ? this.#take(this.standing) : null;
    this.renew();
  }

  /** A runner throws and catches hundreds of errors as it loads, and none of them matters. */
  seeLibraries(isWanted) {
    this.#seesLibraries = isWanted;
    this.#apply();
  }

  renew() {
    this.#round += 1;
    this.#spent = 0;
    this.#renewedAt = now();
    this.#apply();
  }

  #apply() {
    const stage = Math.floor(this.#spent / (this.#stepping ? ALLOWANCE_IN_A_STEP : ALLOWANCE));
    // V8 skips a script only if every session does, so js-debug's steps depend on this too.
    const isWide = this.isOn && this.#seesLibraries && !this.#stepping && stage === 0;
    if (isWide !== this.#asked.isWide) {
      this.post("Debugger.setBlackboxPatterns", { patterns: isWide ? [] : this.skipped });
    }
    const rationed = this.isOn ? (["all", "all", "uncaught"][stage] ?? "none") : "none";
    // The sessions share this state, so js-debug may have changed it.
    this.post("Debugger.setPauseOnExceptions", { state: this.#everyThrow ? "all" : rationed });
    this.#asked = { isWide, stage };
  }

  #onPause({ reason, data, callFrames }) {
    this.#pausedAt = now();
    if (reason !== "exception" && reason !== "promiseRejection") {
      this.standing = callFrames;
      const isInUsers = this.isUsers(this.urlOf(callFrames[0]?.location.scriptId));
      if (this.#stepping && isInUsers) {
        this.#stepStart = this.#take(callFrames);
        if (this.#spent) this.renew();
      }
      return;
    }
    if (this.#everyThrow) this.standing = callFrames;
    if (this.#marking) this.#marking.frames = this.#take(callFrames);
    else if (this.isOn && data) this.#keep(data, callFrames);
    this.#spend();
  }

  #spend() {
    if (!this.#asked.stage && now() - this.#renewedAt > RENEW_MS) {
      this.#spent = 0;
      this.#renewedAt = now();
    }
    this.#spent += 1;
    if (this.#spent % (this.#stepping ? ALLOWANCE_IN_A_STEP : ALLOWANCE)) return;
    if (!this.#asked.stage) setTimeout(() => this.renew(), RENEW_MS).unref();
    this.#apply();
  }

  #keep(thrown, callFrames) {
    const error = thrown.objectId ? this.resolve(thrown) : thrown.value;
    const earlier = isObject(error) && this.#kept.get(error);
    // One that is thrown again is shown where it began.
    const isAgain = earlier?.round === this.#round;
    if (isAgain && earlier.frames.some((frame) => frame.isUsers)) return;
    const kept = { error, frames: this.#take(callFrames), round: this.#round };
    if (isAgain && !kept.frames.some((frame) => frame.isUsers)) return;
    if (isObject(error)) this.#kept.set(error, kept);
    else this.#primitive = kept;
    this.onThrow?.(kept);
  }

  #take(callFrames) {
    let opened = 0;
    return callFrames.slice(0, MAX_FRAMES).map((frame) => {
      const url = this.urlOf(frame.location.scriptId);
      const isUsers = this.isUsers(url);
      const taken = { name: frame.functionName, url, isUsers, ...frame.location };
      if (!isUsers || ++opened > MAX_OPENED_FRAMES) return taken;
      const chain = frame.scopeChain.filter((scope) => scope.type !== "global");
      const objects = chain.map((scope) => scope.object);
      const handed =
        objects.length && this.#handOver(objects[0].objectId, [frame.this, ...objects]);
      const kinds = chain.map(({ type, name }) => ({ type, name }));
      return { ...taken, ...(handed && { ...handed, kinds }) };
    });
  }

  /** From the inspector's handles, which end with the pause, to the values themselves. */
  #handOver(objectId, values) {
    this.#handed = null;
    const call = { objectId, functionDeclaration: HAND_OVER, arguments: values.map(asArgument) };
    this.post("Runtime.callFunctionOn", call);
    const handed = this.#handed;
    this.#handed = null;
    return handed;
  }
}

module.exports = { Keeper, isObject };
