"""A loopback HTTP server that mocks all providers of reference data."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from cogloom.nodes.reference_data import http_client


class Response(NamedTuple):
    body: bytes = b""
    status: int = 200
    headers: tuple = ()
    drop_after: int | None = None
    """The number of body bytes sent before the connection is closed."""
    supports_ranges: bool = True

    def slice_from(self, start):
        if not self.supports_ranges:
            return self
        header = ("Content-Range", f"bytes {start}-{len(self.body) - 1}/{len(self.body)}")
        return Response(self.body[start:], 206, (*self.headers, header), self.drop_after)


class MockProviders:
    def __init__(self):
        self.responses = {}
        self.requested_urls = []
        self.request_times = []
        self.sent_byte_counts = []

    def add_responses(self, url, *responses):
        """Queue text, bytes or `Response` objects for `url`. The last one is repeated."""
        bodies = (
            response.encode() if isinstance(response, str) else response for response in responses
        )
        self.responses[url] = [r if isinstance(r, Response) else Response(r) for r in bodies]

    def get_response(self, url):
        self.requested_urls.append(url)
        self.request_times.append(time.monotonic())
        queue = self.responses.get(url, [Response(b"<html>Not found</html>", 404)])
        return queue.pop(0) if len(queue) > 1 else queue[0]


@contextmanager
def serve_mock_providers(monkeypatch, directory, ssl_context=None):
    """Redirect all downloads to a loopback server, with no delays and an empty store."""
    providers = MockProviders()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            response = providers.get_response("https:/" + self.path)
            if response.status == 200 and (byte_range := self.headers["Range"]):
                response = response.slice_from(int(byte_range.removeprefix("bytes=")[:-1]))
            providers.sent_byte_counts.append(len(response.body[: response.drop_after]))
            self.send_response(response.status)
            for header in (("Content-Length", str(len(response.body))), *response.headers):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(response.body[: response.drop_after])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if ssl_context:
            server.socket = ssl_context.wrap_socket(server.socket, server_side=True)
        scheme = "https" if ssl_context else "http"
        monkeypatch.setenv("COGLOOM_MIRROR", f"{scheme}://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("COGLOOM_DATA", str(directory / "store"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("COGLOOM_OFFLINE", raising=False)
        monkeypatch.setattr(http_client, "REQUEST_INTERVAL_SECONDS", 0)
        monkeypatch.setattr(http_client, "RETRY_DELAY_SECONDS", (0, 0, 0))
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield providers
        finally:
            server.shutdown()
            thread.join()
