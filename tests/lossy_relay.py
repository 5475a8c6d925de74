"""A relay on loopback that can lose PostgreSQL's answers, while the connection stays open."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Connection(socketserver.BaseRequestHandler):
    is_marked = is_lost = False

    def handle(self):
        with (
            socket.create_connection(("127.0.0.1", self.server.target_port)) as upstream,
            suppress(OSError),
        ):
            threading.Thread(target=self.pass_answers, args=[upstream], daemon=True).start()
            while sent := self.request.recv(65536):
                if self.server.mark and self.server.mark in sent:
                    self.is_marked, self.server.mark = True, None
                self.is_lost |= self.is_marked and b"COMMIT" in sent
                upstream.sendall(sent)
            upstream.shutdown(socket.SHUT_RDWR)

    def pass_answers(self, upstream):
        with suppress(OSError):
            while answer := upstream.recv(65536):
                if not self.is_lost:
                    self.request.sendall(answer)


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    # The next connection to send these bytes hears nothing from its next commit on.
    mark = None


@contextmanager
def lossy_relay(target_port):
    with Relay(("127.0.0.1", 0), Connection) as relay:
        relay.target_port, relay.port = target_port, relay.server_address[1]
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
