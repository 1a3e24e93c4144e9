// An error that Express or Fastify was handed, and that is then answered with a 500.

const channels = require("node:diagnostics_channel");
const { Awaits } = require("./awaits.cjs");
const { afterLoad, around } = require("./patching.cjs");

function watch(failures, tests) {
  const watched = new WeakSet();
  let awaits;

  function watchRequests() {
    if (awaits || !failures.keeper.isOn) return;
    awaits = new Awaits(failures.keeper);
    channels.subscribe("http.server.request.start", ({ response }) => {
      if (!tests.hasRunner) awaits.watchUntilClosed(response);
    });
  }

  /** The application's own error handler may yet make a 404 of it. */
  function expect500(error, request, response) {
    if (tests.hasRunner || !response?.writeHead || watched.has(response)) return;
    watched.add(response);
    const about = { request: `${request.method} ${request.originalUrl ?? request.url}` };
    if (response.headersSent) return failures.stop(error, about);
    around(response, "writeHead", (writeHead, status) => {
      if (status === 500) failures.stop(error, about);
      return writeHead();
    });
  }

  afterLoad(/\/node_modules\/(express\/lib\/router|router\/lib)\/layer\.js$/, ({ exports }) => {
    watchRequests();
    for (const name of ["handle_error", "handleError"]) {
      around(exports.prototype, name, (handle, error, request, response) => {
        expect500(error, request, response);
        return handle();
      });
    }
  });
  afterLoad(/\/node_modules\/finalhandler\/index\.js$/, (module) => {
    around(module, "exports", (make, request, response) => {
      const done = make();
      return (error) => {
        if (error) expect500(error, request, response);
        return done(error);
      };
    });
  });
  afterLoad(/\/node_modules\/fastify\/lib\/error-handler\.js$/, ({ exports }) => {
    watchRequests();
    around(exports, "handleError", (handle, reply, error) => {
      expect500(error, reply.request, reply.raw);
      return handle();
    });
  });
}

module.exports = { watch };
