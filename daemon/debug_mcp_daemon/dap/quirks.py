"""How one debugger departs from the specification. Each default follows it."""

from dataclasses import dataclass

from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.dap.client import Client
from debug_mcp_daemon.dap.exceptions import ExceptionRules
from debug_mcp_daemon.dap.stepping import StepRules
from debug_mcp_daemon.dap.values import DapValues


@dataclass(frozen=True)
class Quirks:
    client: type[Client] = Client
    values: type[DapValues] = DapValues
    breakpoints: type[BreakpointRules] = BreakpointRules
    exceptions: type[ExceptionRules] = ExceptionRules
    steps: type[StepRules] = StepRules
