"""Serves byte ranges of FOLDER/a.tif on loopback, and prints its port.

While FOLDER/failing exists, it refuses the file's last kilobyte. It is a process of its own
because rasterio holds Python's lock during some requests.
"""

import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        folder = Path(sys.argv[1])
        content = (folder / "a.tif").read_bytes()
        asked = re.match(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        first, last = map(int, asked.groups()) if asked else (0, len(content))
        last = min(last, len(content) - 1)
        fails = asked and last > len(content) - 1000 and (folder / "failing").exists()
        if fails or not self.path.startswith("/a.tif?"):
            return self.send_error(403)
        self.send_response(206 if asked else 200)
        self.send_header("Content-Range", f"bytes {first}-{last}/{len(content)}")
        self.send_header("Content-Length", str(last + 1 - first))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[first : last + 1])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
