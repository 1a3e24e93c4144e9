"""One client's MCP conversation, between its socket and the SDK's server."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from debug_mcp_common import wire
from debug_mcp_daemon.project.settings import SettingsSource
from debug_mcp_daemon.serving.host_lock import HostLock
from debug_mcp_daemon.serving.lines import DISCONNECTED, Lines, LineTooLongError

MOST_REQUESTS_AT_ONCE = 256
FINISH_SECONDS = 2.0


class Connection:
    def __init__(
        self,
        lines: Lines,
        door: HostLock,
        settings: SettingsSource,
        belongs_elsewhere: Callable[[], bool],
    ) -> None:
        self.door, self.belongs_elsewhere = door, belongs_elsewhere
        self._lines = lines
        self._settings = settings
        self._unfinished: set[wire.RequestId] = set()
        self._finished_one = anyio.Event()
        self._admitting = True
        self._dismissed = anyio.Event()
        self._farewell: dict[str, object] = {}

    async def serve(self, server: Server[Any]) -> None:
        """Return when the client leaves, or has been dismissed."""
        inbox, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
        answers, outbox = anyio.create_memory_object_stream[SessionMessage]()

        async def until_the_first_ends(task: Any, *arguments: object) -> None:
            with suppress(*DISCONNECTED):
                await task(*arguments)
            group.cancel_scope.cancel()

        with inbox, requests, answers, outbox:
            async with anyio.create_task_group() as group:
                options = server.create_initialization_options()
                group.start_soon(until_the_first_ends, server.run, requests, answers, options)
                group.start_soon(until_the_first_ends, self._read, inbox)
                group.start_soon(until_the_first_ends, self._write, outbox)
                group.start_soon(until_the_first_ends, self._say_goodbye)

    def stop_admitting(self) -> None:
        """Begin no more requests. After the goodbye, the bridge takes them to another host."""
        self._admitting = False

    def dismiss(self, **farewell: object) -> None:
        self._farewell = farewell
        self.stop_admitting()
        self._dismissed.set()

    async def _say_goodbye(self) -> None:
        await self._dismissed.wait()
        with anyio.move_on_after(FINISH_SECONDS):
            while self._unfinished:
                self._finished_one = anyio.Event()
                await self._finished_one.wait()
        params = {"unfinished": list(self._unfinished), **self._farewell}
        with anyio.move_on_after(FINISH_SECONDS):
            await self._lines.send(wire.encode({"method": wire.GOODBYE, "params": params}))

    async def _read(self, inbox: ObjectSendStream[SessionMessage | Exception]) -> None:
        while True:
            await self._lines.wait_for_reader()
            message = await self._receive()
            if isinstance(message, types.JSONRPCRequest):
                if not await self._admit(message):
                    continue
            elif isinstance(message, types.JSONRPCNotification):
                cancelled = (message.params or {}).get("requestId")
                if message.method == "notifications/cancelled" and isinstance(cancelled, int | str):
                    self._finish(cancelled)
            if message is not None:
                await inbox.send(SessionMessage(message))

    async def _receive(self) -> types.JSONRPCMessage | None:
        try:
            line = await self._lines.receive(lambda: self._limit_mb() * wire.MEGABYTE)
            return types.jsonrpc_message_adapter.validate_json(line, by_name=False)
        except LineTooLongError as error:
            problem = (
                f"This request is longer than {self._limit_mb():g} MB. "
                "Send less, or raise max_request_mb in the settings."
            )
            await self._refuse(wire.salvage_id(error.ends), problem)
        except ValidationError as error:
            problem = f"This is not a JSON-RPC message: {error.errors()[0]['msg']}."
            await self._refuse(wire.salvage_id(line), problem)
        return None

    async def _admit(self, request: types.JSONRPCRequest) -> bool:
        if self._admitting and self.belongs_elsewhere():
            self.dismiss()
        if not self._admitting:
            return False
        if len(self._unfinished) >= MOST_REQUESTS_AT_ONCE:
            problem = f"{MOST_REQUESTS_AT_ONCE} requests are running. Wait for some to finish."
            await self._refuse(request.id, problem)
            return False
        if request.method != "subscriptions/listen":  # which never finishes
            self._unfinished.add(request.id)
        return True

    async def _write(self, outbox: ObjectReceiveStream[SessionMessage]) -> None:
        async with outbox:  # closed at once, or the SDK would wait to send its own farewells
            async for outgoing in outbox:
                message = outgoing.message
                text = message.model_dump_json(by_alias=True, exclude_unset=True)
                await self._lines.send(text.encode() + b"\n")
                if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
                    self._finish(message.id)

    async def _refuse(self, request_id: wire.RequestId | None, problem: str) -> None:
        refusal = wire.error_response(request_id, wire.INVALID_REQUEST, problem)
        await self._lines.send(wire.encode(refusal))

    def _finish(self, request_id: wire.RequestId | None) -> None:
        self._unfinished.discard(request_id)
        self._finished_one.set()

    def _limit_mb(self) -> float:
        return self._settings.current().max_request_mb
