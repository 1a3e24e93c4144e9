// A remote window's extensions live on for hours after its interface has gone. Agents are better
// served by a headless host meanwhile.

const vscode = require("vscode");

const BEAT_MILLISECONDS = 5000;
const MOST_MISSED_BEATS = 12;
const SILENT = "The window's interface stopped answering.";

/** @param {import("./host").Host} host */
function watchInterface(host) {
  // Beats are counted, not timed, so that a computer's sleep is no silence.
  let missed = 0;
  const timer = setInterval(async () => {
    missed += 1;
    if (missed === MOST_MISSED_BEATS && host.state === "running") host.stop(SILENT);
    if (missed > 1) return;
    await roundTrip();
    missed = 0;
    if (host.reason === SILENT) host.start();
  }, BEAT_MILLISECONDS);
  return new vscode.Disposable(() => clearInterval(timer));
}

/** Resolves once the interface has dealt with all that it was sent before. */
async function roundTrip() {
  await vscode.commands.executeCommand("setContext", "debugMcp.active", true);
}

module.exports = { roundTrip, watchInterface };
