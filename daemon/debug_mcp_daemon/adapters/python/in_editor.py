"""What debugpy keeps to itself unless it is asked, which an editor does not do."""

from debug_mcp_daemon import Json

# Without this, a misspelt name makes a condition false in silence.
REPORT_NAME_ERRORS = "setDebuggerProperty", {"skipPrintBreakpointException": list[str]()}
FOR_OUTPUT = ", unless its configuration has redirectOutput"
_COPY_OUTPUT = "REDIRECT_OUTPUT=True"
# With `options`, debugpy ignores `debugOptions`, so those that it heeds must be said again.
_AS_OPTIONS = {
    "BreakOnSystemExitZero": "BREAK_SYSTEMEXIT_ZERO=True",
    "DebugStdLib": "DEBUG_STDLIB=True",
    "Django": "DJANGO_DEBUG=True",
    "Flask": "FLASK_DEBUG=True",
    "Jinja": "FLASK_DEBUG=True",
    "ShowReturnValue": "SHOW_RETURN_VALUE=True",
    "StopOnEntry": "STOP_ON_ENTRY=True",
    "UnixClient": "CLIENT_OS_TYPE=UNIX",
    "WindowsClient": "CLIENT_OS_TYPE=WINDOWS",
}


def is_debugpy(debug_type: object) -> bool:
    return debug_type in ("debugpy", "python")


def with_defaults(configuration: Json, is_agents: bool) -> Json:
    """Have it report return values and output."""
    if is_debugpy(configuration.get("type")) and configuration.get("request") == "launch":
        output = {"redirectOutput": True} if is_agents else _copying_output(configuration)
        return {"showReturnValue": True} | output | configuration
    return configuration


def copies_output(configuration: Json) -> bool:
    return _COPY_OUTPUT in str(configuration.get("options"))


def _copying_output(configuration: Json) -> Json:
    """redirectOutput would take the program's terminal from it. This copies sys.stdout's text."""
    flags = list(map(str, configuration.get("debugOptions") or ()))
    is_decided = "redirectOutput" in configuration or "RedirectOutput" in flags
    if is_decided or configuration.get("console", "internalConsole") == "internalConsole":
        return {}
    return {"options": ";".join([_COPY_OUTPUT, *filter(None, map(_AS_OPTIONS.get, flags))])}
