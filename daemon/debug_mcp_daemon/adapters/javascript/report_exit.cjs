// Preloaded into a program that an editor's js-debug runs for an agent. js-debug reports either a
// program's whole output or its exit code, so the code is printed here, in js-debug's own words.

if (process.env.DEBUG_MCP_REPORT_EXIT) {
  delete process.env.DEBUG_MCP_REPORT_EXIT; // child processes inherit the preload
  process.on("exit", (code) => {
    require("node:fs").writeSync(2, `Process exited with code ${code & 0xff}\r\n`);
  });
}
