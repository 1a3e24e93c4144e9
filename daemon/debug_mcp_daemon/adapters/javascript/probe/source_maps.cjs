// From a place in a script to the place in its source. js-debug does this only for live frames.

const { readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const { fileURLToPath, pathToFileURL } = require("node:url");

const maps = new WeakMap();

const asUrl = (name) => (/^\w\w+:/.test(name) ? new URL(name) : pathToFileURL(name));
const asPath = (name) => (name.startsWith("file:") ? fileURLToPath(name) : name);

function load({ url, sourceMapURL }) {
  const inline = /^data:.*?;base64,(.*)/.exec(sourceMapURL);
  const base = inline ? asUrl(url) : new URL(sourceMapURL, asUrl(url));
  const payload = JSON.parse(inline ? Buffer.from(inline[1], "base64") : readFileSync(base));
  const root = payload.sourceRoot ? payload.sourceRoot.replace(/\/?$/, "/") : "";
  return { map: new SourceMap(payload), base, root };
}

/** The frame's path, line and column, which count from 1. */
function placeOf(frame, script) {
  const own = {
    path: asPath(frame.url),
    line: frame.lineNumber + 1,
    column: frame.columnNumber + 1,
  };
  try {
    if (!script?.sourceMapURL) return own;
    if (!maps.has(script)) maps.set(script, load(script));
    const { map, base, root } = maps.get(script);
    const entry = map.findEntry(frame.lineNumber, frame.columnNumber);
    const source = (root + entry.originalSource).replace(
      /^webpack:\/\/[^/]*\//,
      `${process.cwd()}/`,
    );
    const url = /^file:/.test(source)
      ? source
      : new URL(source.replace(/[%#?]/g, escape), base).href;
    const path = asPath(url);
    // What compiles a file in place has also seen to the places in an error's own stack.
    if (entry.originalSource === undefined || (frame.isFromText && path === own.path)) return own;
    return { path, line: entry.originalLine + 1, column: entry.originalColumn + 1 };
  } catch {
    return own; // the map is missing or broken
  }
}

module.exports = { placeOf };
