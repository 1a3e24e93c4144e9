"""Stops where a web framework has given up on a request, and is about to answer 500."""

from __future__ import annotations

import sys
from typing import Any

_SEEN = "debug_mcp.seen"


def django(exception: Any, watcher: Any) -> None:
    theirs = exception.handle_uncaught_exception

    def handle_uncaught_exception(request: Any, resolver: Any, exc_info: Any) -> Any:
        view = getattr(request.resolver_match, "func", None)
        if kind := getattr(view, "view_class", None):
            view = getattr(kind, request.method.lower(), None)
        watcher.fail_request(exc_info[1], f"{request.method} {request.get_full_path()}", view)
        return theirs(request, resolver, exc_info)

    exception.handle_uncaught_exception = handle_uncaught_exception


def flask(app: Any, watcher: Any) -> None:
    handle, handle_users = app.Flask.handle_exception, app.Flask.handle_user_exception

    def stop_at(application: Any, error: BaseException) -> None:
        request = sys.modules["flask"].request
        view = application.view_functions.get(request.endpoint)
        watcher.fail_request(error, f"{request.method} {request.full_path.rstrip('?')}", view)

    def handle_exception(self: Any, *arguments: Any) -> Any:
        stop_at(self, arguments[-1])
        return handle(self, *arguments)

    def handle_user_exception(self: Any, *arguments: Any) -> Any:
        """`abort(500)`, and what an error handler of the project's answers so."""
        answer = handle_users(self, *arguments)
        statuses = [getattr(answer, name, None) for name in ("status_code", "code")]
        if 500 in (answer[1:2] if isinstance(answer, tuple) else statuses):
            stop_at(self, arguments[-1])
        return answer

    app.Flask.handle_exception = handle_exception
    app.Flask.handle_user_exception = handle_user_exception


def starlette(errors: Any, watcher: Any) -> None:
    """And so FastAPI."""
    theirs = errors.ServerErrorMiddleware.__init__

    def initialize(self: Any, *arguments: Any, **options: Any) -> None:
        async def watched(scope: Any, receive: Any, send: Any) -> None:
            try:
                await app(scope, receive, send)
            except Exception as error:
                _fail_scope(scope, error, watcher)
                raise

        theirs(self, *arguments, **options)
        app, self.app = self.app, watched

    errors.ServerErrorMiddleware.__init__ = initialize


def starlette_handlers(handling: Any, watcher: Any) -> None:
    """`raise HTTPException(500)` never gets as far."""
    theirs = handling._lookup_exception_handler

    def look_up(handlers: Any, error: BaseException) -> Any:
        scope = sys._getframe(1).f_locals.get("scope")
        if scope and getattr(error, "status_code", None) == 500:
            _fail_scope(scope, error, watcher)
        return theirs(handlers, error)

    handling._lookup_exception_handler = look_up


def _fail_scope(scope: Any, error: BaseException, watcher: Any) -> None:
    # One application may be mounted in another.
    if scope["type"] == "http" and not scope.get(_SEEN):
        scope[_SEEN] = True
        target = f"{scope['path']}?{scope.get('query_string', b'').decode('latin-1')}".rstrip("?")
        error = watcher.culprit(error)
        whole = trail = error.__traceback__
        while trail:  # middleware above the router has only passed it on
            if trail.tb_frame.f_globals.get("__name__") == "starlette.routing":
                error.__traceback__ = trail
            trail = trail.tb_next
        watcher.fail_request(error, f"{scope['method']} {target}", scope.get("endpoint"))
        error.__traceback__ = whole


def gunicorn(arbiter: Any, watcher: Any) -> None:
    """It would kill a worker that is paused, for being silent."""
    arbiter.Arbiter.murder_workers = lambda self: None


def uvicorn(multiprocess: Any, watcher: Any) -> None:
    """So would it."""
    multiprocess.Process.ping = lambda self, *_, **__: True
