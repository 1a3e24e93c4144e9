"""A scripted model, in the three wire formats that the real clients speak.

It asks for one tool call, notes the result that the client brings back, and says "done".
"""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedModel:
    def __init__(self, port, tool, arguments):
        self.url = f"http://127.0.0.1:{port}"
        self.tool = tool
        self.arguments = json.dumps(arguments)
        self.requests = []
        self.results = []

    def answer(self, path, request):
        """The events to stream, or None for a path that is no model's."""
        formats = {
            "/v1/messages": self._anthropic,
            "/v1/responses": self._responses,
            "/v1/chat/completions": self._chat,
        }
        if path not in formats:
            return None
        self.requests.append(request)
        return list(formats[path](request))

    def _choose(self, results, tools):
        """The tool to call now, from those that the client offers."""
        self.results += [_text_of(result) for result in results]
        name = re.compile(rf"(.*_)?{self.tool}")  # each client has its own prefix
        matching = [tool for tool in tools if name.fullmatch(tool.get("name", ""))]
        return matching[0] if matching and not results else None

    def _anthropic(self, request):
        contents = [message["content"] for message in request["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        answers = {b["tool_use_id"]: b["content"] for b in blocks if b["type"] == "tool_result"}
        results = [answers["call"]] if "call" in answers else []
        if tool := self._choose(results, request.get("tools", [])):
            block = {"type": "tool_use", "id": "call", "name": tool["name"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": self.arguments}
        elif not answers:  # Claude Code offers a server's tools once the model has searched
            block = {"type": "tool_use", "id": "search", "name": "ToolSearch", "input": {}}
            delta = {
                "type": "input_json_delta",
                "partial_json": json.dumps({"query": f"debug-mcp {self.tool}"}),
            }
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{len(self.requests)}", "role": "assistant", "content": []}
        yield {"type": "message_start", "message": message | {"model": "scripted", "usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        ending = {"stop_reason": "end_turn" if block["type"] == "text" else "tool_use"}
        yield {"type": "message_delta", "delta": ending, "usage": usage}
        yield {"type": "message_stop"}

    def _responses(self, request):
        results = [i["output"] for i in request["input"] if i.get("type") == "function_call_output"]
        tools = [
            {"name": tool["name"], "namespace": group["name"]}
            for group in request.get("tools", [])
            for tool in group.get("tools", [])
        ]
        if tool := self._choose(results, tools):
            item = {"type": "function_call", "call_id": "1", "arguments": self.arguments, **tool}
        else:
            content = [{"type": "output_text", "text": "done"}]
            item = {"type": "message", "role": "assistant", "content": content}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": f"resp_{len(self.requests)}"}}

    def _chat(self, request):
        results = [m["content"] for m in request["messages"] if m["role"] == "tool"]
        if tool := self._choose(results, [tool["function"] for tool in request.get("tools", [])]):
            function = {"name": tool["name"], "arguments": self.arguments}
            delta = {"tool_calls": [{"index": 0, "id": "1", "function": function}]}
        else:
            delta = {"content": "done"}
        ending = "tool_calls" if tool else "stop"
        yield {"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]}


@contextmanager
def scripted_model(listener, tool, arguments):
    model = ScriptedModel(listener.getsockname()[1], tool, arguments)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            events = model.answer(self.path.partition("?")[0], request)
            if events is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    with ThreadingHTTPServer(listener.getsockname(), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = listener
        thread = threading.Thread(target=server.serve_forever, args=[0.05])
        thread.start()
        try:
            yield model
        finally:
            server.shutdown()
            thread.join()


def _text_of(result):
    return result if isinstance(result, str) else "\n".join(part["text"] for part in result)
