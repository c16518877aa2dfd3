"""Simulated machines, each with a console on a TCP port and an outlet on a power switch that speaks REST.

Arguments: the folder, the switch's port, and then CPU:PORT for each machine. One called `dead` never starts.
"""

import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from fleets.sticks import qemu_command


class Outlet:
    def __init__(self, folder, number, cpu, port):
        self._command = None if cpu == "dead" else qemu_command(folder, cpu)
        self._state = folder / f"outlet-{number}"
        self._console = self._qemu = None
        threading.Thread(
            target=self._listen, args=[socket.create_server(("127.0.0.1", port))], daemon=True
        ).start()

    def _listen(self, server):
        while True:
            self._console = server.accept()[0]

    def switch(self, on):
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
        if on and self._command:
            self._qemu = subprocess.Popen(self._command, stdin=self._console, stdout=self._console)
        self._state.write_text("on" if on else "off")


class Switch(BaseHTTPRequestHandler):
    def do_PUT(self):
        outlets[int(self.path.strip("/"))].switch(self.rfile.read(1) == b"1")
        self.send_response(200)
        self.end_headers()


if __name__ == "__main__":
    folder, port, *machines = sys.argv[1:]
    outlets = [
        Outlet(Path(folder), number, each.split(":")[0], int(each.split(":")[1]))
        for number, each in enumerate(machines)
    ]
    ThreadingHTTPServer(("127.0.0.1", int(port)), Switch).serve_forever()
