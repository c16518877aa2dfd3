"""`pmuvet run` against QEMU, through a pty, loopback sockets and a command."""

import os
import select
import shlex
import socket
import threading
import tty
from contextlib import contextmanager, suppress

import pytest
import serial.rfc2217
from stick import command

from pmuvet.base.errors import UsageError
from pmuvet.targets import kvm
from pmuvet.targets.link import LinkClosed
from pmuvet.targets.port import port_link
from pmuvet.targets.process import process_link

CHECK = "netburst-active-thread"


@pytest.fixture
def qemu(emulator, pmuvet, tmp_path, kind):
    """The command that boots a stick with another plan."""
    image = tmp_path / "stick.img"
    assert pmuvet("image", "--only", "BDM11", "--listen", "20", output=image).status == 0
    return command(image, "prescott", boot="uefi" if kind == "pty" else "bios")


@contextmanager
def in_background(work):
    stop = threading.Event()
    thread = threading.Thread(target=work, args=[stop], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(30)


def bridge(qemu, descriptor, stop, inward=bytes, outward=bytes):
    with process_link(qemu) as link, suppress(LinkClosed, OSError):
        while not stop.is_set():
            os.write(descriptor, outward(link.read(0.01)))
            if select.select([descriptor], [], [], 0)[0]:
                link.write(inward(os.read(descriptor, 4096)))


@contextmanager
def console(kind, qemu):
    if kind == "exec":
        yield ["--exec", f"test -t 0 && {shlex.join(qemu)}"]
    elif kind == "pty":
        ours, theirs = os.openpty()
        tty.setraw(theirs)
        with open(ours), open(theirs), in_background(lambda stop: bridge(qemu, ours, stop)):
            yield ["--serial", os.ttyname(theirs)]
    else:

        def serve(stop):
            with server.accept()[0] as peer:
                if kind == "socket":
                    return bridge(qemu, peer.fileno(), stop)
                telnet = serial.rfc2217.PortManager(serial.serial_for_url("loop://"), peer.makefile("wb", 0))
                codecs = (
                    lambda data: b"".join(telnet.filter(data)),
                    lambda data: b"".join(telnet.escape(data)),
                )
                bridge(qemu, peer.fileno(), stop, *codecs)

        with socket.create_server(("127.0.0.1", 0)) as server, in_background(serve):
            yield ["--serial", f"{kind}://127.0.0.1:{server.getsockname()[1]}"]


@pytest.mark.parametrize("kind", ["exec", "pty", "socket", "rfc2217"])
def test_a_stick_runs_the_plan_that_it_is_sent(pmuvet, qemu, tmp_path, kind):
    with console(kind, qemu) as target:
        result = pmuvet("run", *target, "--only", CHECK, "--boot-timeout", "120", output=tmp_path / "out")
    assert result.status == 0, result.stderr
    assert list(result.decided) == [CHECK]
    assert b" run=" in result.log.read_bytes()


@pytest.mark.parametrize(("firmware", "fault"), [("uefi", "reset=5"), ("bios", "hang=5")])
def test_a_simulated_machine_loses_one_trial_and_goes_on(boot, firmware, fault):
    result = boot("prescott", "--only", CHECK, "--boot", firmware, "--inject", fault, "--trial-timeout", "15")
    assert f"in trial 1 ({CHECK})" in result.stderr
    log = result.log.read_bytes()
    assert b"fault=reset" in log and b"resumes=" in log and b"status=complete" in log


def test_a_dead_peer_leaves_a_report(pmuvet, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"socket://127.0.0.1:{deaf.getsockname()[1]}"
        result = pmuvet("run", "--serial", url, "--only", CHECK, output=tmp_path)
    assert result.status == 3 and "Connection refused" in result.stderr
    assert result.run["checks"] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "exactly one of"),
        ("--sim prescott --exec true", "exactly one of"),
        ("--sim prescott --power-on true", "--power-on is for --serial or --exec"),
        ("--exec true --smt off", "--smt is for --sim or --kvm"),
        ("--exec true --boot-timeout 0", "above 0"),
        ("--sim prescott --boot floppy", "unknown --boot 'floppy'"),
        ("--local --kvm", "exactly one of"),
        ("--local --smt off", "--smt is for --sim or --kvm, not --local"),
        ("--local --reset true", "--reset is for --serial or --exec, not --local"),
        ("--local --end poweroff", "--end is not for --local"),
        ("--sim zen2 --boot linux --microcode x", "--microcode is not for --boot linux"),
        ("--sim zen2 --boot linux --linux {}/missing", "is not a file"),
        ("--sim zen2 --linux {}/missing", "--linux is for --boot linux"),
        ("--serial {}/missing", "No such file"),
        ("--serial socket://127.0.0.1", "bad port"),
        ("--serial nonsense://x", "bad port"),
    ],
)
def test_a_mistake_gets_one_line(pmuvet, tmp_path, arguments, cause):
    result = pmuvet("run", *arguments.format(tmp_path).split(), "--only", CHECK, output=tmp_path)
    assert result.status == 2
    (line,) = result.stderr.splitlines()
    assert cause in line


def test_a_port_is_opened_exclusively():
    ours, theirs = os.openpty()
    with open(ours), open(theirs), port_link(os.ttyname(theirs), 115200):
        second = port_link(os.ttyname(theirs), 115200)
        with pytest.raises(UsageError, match="another program is using it"), second:
            pass


def test_kvm_needs_its_device(monkeypatch, tmp_path):
    monkeypatch.setattr(kvm, "DEVICE", str(tmp_path / "kvm"))
    with pytest.raises(UsageError, match="cannot be opened: No such file"):
        kvm.kvm_arguments("on")
    (tmp_path / "kvm").touch()
    assert "host,pmu=on" in kvm.kvm_arguments("off")
