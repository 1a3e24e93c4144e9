// Puts this process under js-debug.

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const inspector = require("node:inspector");
const path = require("node:path");

/** Gives false if there is no debugger to be had. */
function joinDebugger(folder, about) {
  const answer = path.join(folder, "answer.json");
  if (!fs.existsSync(answer)) {
    // js-debug is started only once a process needs it. Node cannot wait on a socket before the
    // program starts, but it can on a process.
    const port = fs.readFileSync(path.join(folder, "port"), "utf8");
    runNode(`require("net").connect(${port}, "127.0.0.1").resume()`);
  }
  const { bootloader, options } = JSON.parse(fs.readFileSync(answer, "utf8"));
  if (!bootloader) return false;
  if (options) {
    fs.writeFileSync(path.join(folder, `${process.pid}.json`), JSON.stringify(about));
    process.env.VSCODE_INSPECTOR_OPTIONS = options;
  }
  if (!inspector.url()) {
    inspector.open(0, "127.0.0.1");
    if (process.platform === "linux") quicken(Number(new URL(inspector.url()).port));
  }
  const before = process.env.VSCODE_INSPECTOR_OPTIONS;
  require(bootloader);
  // Once js-debug has a process, it notes that for the process's children.
  if (process.env.VSCODE_INSPECTOR_OPTIONS === before) inspector.close();
  else fs.writeFileSync(path.join(folder, `${process.pid}.joined`), "");
  return hasJoined(folder);
}

/** A worker thread has no other way to tell. */
function hasJoined(folder) {
  return fs.existsSync(path.join(folder, `${process.pid}.joined`));
}

function runNode(script, ...descriptors) {
  const stdio = ["ignore", "ignore", "ignore", ...descriptors];
  spawnSync(process.execPath, ["-e", script], { env: { ...process.env, NODE_OPTIONS: "" }, stdio });
}

/** Node's inspector leaves Nagle's algorithm on, which on Linux stalls each pause for 44 ms. */
function quicken(port) {
  try {
    const address = `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;
    const rows = fs.readFileSync("/proc/self/net/tcp", "utf8").split("\n");
    const listening = rows.find((row) => row.includes(`: ${address} 00000000:0000 0A`));
    const socket = `socket:[${listening.trim().split(/\s+/)[9]}]`;
    const isIt = (link) => fs.existsSync(link) && fs.readlinkSync(link) === socket;
    const fd = fs.readdirSync("/proc/self/fd").find((name) => isIt(`/proc/self/fd/${name}`));
    // In another process, since Node closes a descriptor that it has wrapped. Connections inherit it.
    const set =
      "new (require('net').Socket)({ fd: 3, readable: false }).setNoDelay(true).destroy()";
    runNode(set, Number(fd));
  } catch {
    // It only stays slow.
  }
}

module.exports = { hasJoined, joinDebugger };
