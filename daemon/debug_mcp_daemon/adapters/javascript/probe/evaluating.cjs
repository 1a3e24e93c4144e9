// What the host calls, by evaluating `globalThis[Symbol.for("debug-mcp")].name(...)`.

const path = require("node:path");
const { types } = require("node:util");

// How compilers bind an imported module: Vite, and then TypeScript, Babel and esbuild.
const IMPORT =
  /\b(?:const|var|let) ([\w$]+) = (?:await __vite_ssr_import__|[\w$.(]*?require)\(["'](.*?)["']/g;

const stem = (file) =>
  path.posix.basename(file.replaceAll("\\", "/")).replace(/\.[cm]?[jt]sx?$/, "");
const asText = (value) => Buffer.from(JSON.stringify(value)).toString("hex");

function privateMember(keeper, object, name) {
  const { privateProperties = [], internalProperties = [] } = keeper.inspect(object);
  const list = internalProperties.find((it) => it.name === "[[PrivateMethods]]")?.value;
  const methods = list ? Array.from(keeper.resolve(list)) : [];
  const [found, other] = [...privateProperties, ...methods].filter((it) => it.name === name);
  if (!found) throw new TypeError(`the object has no ${name}`);
  if (other) throw new TypeError(`several of its classes have a ${name}: cannot tell which`);
  if (methods.includes(found)) return found.value;
  if (found.value) return keeper.resolve(found.value);
  if (!found.get) throw new TypeError(`${name} has no getter`);
  return keeper.resolve(found.get).call(object);
}

function publish(keeper, failures) {
  Object.assign(keeper.channel, {
    steer: (stepping, everyThrow) => keeper.steer(stepping, everyThrow),

    failure: () => failures.told,

    /** A kept frame's scope. As in a live one, `this` is among the locals. */
    scope(index, at) {
      const { self, scopes, kinds } = failures.frames[index];
      const own = kinds[at].type === "local" && self !== undefined ? { this: self } : {};
      return Object.assign(Object.create(null), scopes[at], own);
    },

    names(index) {
      return asText({ names: failures.frames[index].scopes?.flatMap(Object.keys) ?? [] });
    },

    inFrame(index, text) {
      const { self, scopes = [], Function: Realm = Function } = failures.frames[index];
      const entering = scopes.map((_, at) => `with (debugMcpScopes[${at}])`).reverse();
      const run = new Realm(
        "debugMcpScopes",
        "debugMcpText",
        `${entering.join(" ")} return eval(debugMcpText)`,
      );
      return run.call(self, scopes, text);
    },

    /** Has an object's `#private` members as properties. `binds` is for one that will be called. */
    privates(object, binds) {
      const get = (_, name) => {
        const member = privateMember(keeper, object, name);
        return binds && typeof member === "function" ? member.bind(object) : member;
      };
      const set = (_, name) => {
        throw new TypeError(`${name} can be read but not set, since this frame has ended`);
      };
      return object == null ? object : new Proxy({}, { get, set });
    },

    /** Stands in for `await`, since nothing else runs while the program is paused. */
    settled(value) {
      if (!types.isPromise(value)) return value;
      const { "[[PromiseState]]": state, "[[PromiseResult]]": result } = keeper.internals(value);
      if (state.value === "fulfilled") return keeper.resolve(result);
      // Or a rejection that only the debugger has caused would end the program.
      value.catch(() => {});
      if (state.value === "rejected") throw keeper.resolve(result);
      throw new Error("the promise is pending, and cannot settle while the program is paused");
    },

    /** Each variable that holds an imported module, in the script that was compiled from `file`. */
    imports(file) {
      const ids = [...failures.frames, ...keeper.standing.map((frame) => frame.location)]
        .map((frame) => frame.scriptId)
        .filter((id) => keeper.isUsers(keeper.urlOf(id)));
      const urls = ids.map((id) => decodeURIComponent(keeper.urlOf(id)).replace(/\?.*/, ""));
      const exact = urls.findIndex((url) => url.endsWith(file));
      const scriptId = ids[exact >= 0 ? exact : urls.findIndex((url) => stem(url) === stem(file))];
      const source = keeper.post("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
      return asText({
        aliases: [...source.matchAll(IMPORT)].map(([, alias, from]) => [alias, from]),
      });
    },
  });
}

module.exports = { publish };
