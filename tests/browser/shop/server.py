"""The shop's one call, and the files of a folder: `server.py PORT FOLDER`."""

import json
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PRICES = {"tea": 4}


class Shop(SimpleHTTPRequestHandler):
    def do_POST(self):
        order = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        total = PRICES[order["item"]] * order["count"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"total": total}).encode())

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), partial(Shop, directory=sys.argv[2]))
print("listening", flush=True)
server.serve_forever()
