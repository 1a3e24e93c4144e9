"""What debugpy keeps to itself unless it is asked, which an editor does not do."""

from debug_mcp_daemon import Json

# Without this, a misspelt name makes a condition false in silence.
REPORT_NAME_ERRORS = "setDebuggerProperty", {"skipPrintBreakpointException": list[str]()}


def is_debugpy(debug_type: object) -> bool:
    return debug_type in ("debugpy", "python")


def with_defaults(configuration: Json) -> Json:
    """Have it report return values, and what a program prints in a terminal."""
    if is_debugpy(configuration.get("type")) and configuration.get("request") == "launch":
        return {"redirectOutput": True, "showReturnValue": True} | configuration
    return configuration
