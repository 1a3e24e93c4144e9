"""A tiny order service with a bug: /orders/64063 answers 404, though that order exists."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

ORDERS = {64063: {"item": "kettle", "total": 39}, 64064: {"item": "teapot", "total": 25}}


def get_order(path):
    key = path.removeprefix("/orders/")
    order = ORDERS.get(key)
    if order is None:
        return 404, {"error": f"no order {key}"}
    return 200, order


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = get_order(self.path)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


server = HTTPServer(("127.0.0.1", 0), Handler)
print("listening on", server.server_port)
server.serve_forever()
