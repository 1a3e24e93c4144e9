// An error that ends the program: one that is thrown or rejected, and that nothing handles.

function watch(failures, tests, { mode }) {
  if (mode !== "uncaught") return; // with `all`, it has stopped at the throw
  process.on("uncaughtExceptionMonitor", (error) => {
    const isHandled =
      process.listenerCount("uncaughtException") || process.hasUncaughtExceptionCaptureCallback();
    if (!isHandled) return failures.stop(error);
    if (tests.hasRunner) return;
    // Most handlers only log it, and then exit.
    const onExit = (code) => code && failures.stop(error);
    process.prependListener("exit", onExit);
    process.nextTick(() => process.off("exit", onExit));
  });
}

module.exports = { watch };
