"""How the command ends. Status 1 means a finding, and Python, Typer and Rich each exit with it on failure."""

import errno
import gc
import io
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn, TextIO

from pmuvet.base.errors import Status, UsageError, WriteFailed, complain, describe

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
"""Nearly all that a command makes lasts until it ends, so looking for garbage is time lost."""
_HOST_FAILURES = (
    *(errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO),
    *(errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EAGAIN),
)


class _Output(io.FileIO):
    """A standard stream whose failure does not stop a run, its power-off or its report."""

    failure: OSError | None = None

    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream.fileno(), "w", closefd=False)
        self._is_terminal = self.isatty()
        self.text = io.TextIOWrapper(
            io.BufferedWriter(self), stream.encoding, "backslashreplace", line_buffering=True
        )

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # A reader that has left, such as `head` or a closed terminal, wants no more.
            if error.errno != errno.EPIPE and not self._is_terminal:
                self.failure = error
            return len(data)


def run_and_exit(command: Callable[[], object]) -> NoReturn:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Being terminated or hung up on must stop the target and report what came, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, _hang_up)
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # As in a script's background job.
        # The user's commands would inherit that, and SIGINT is how they are ended.
        signal.signal(signal.SIGINT, lambda *_: None)
    output = _Output(sys.stdout) if sys.__stdout__ and sys.stdout is sys.__stdout__ else None
    if output:
        sys.stdout = output.text
    if sys.__stderr__ and sys.stderr is sys.__stderr__:
        sys.stderr = _Output(sys.stderr).text
    status = _status_of(command)
    if output:
        output.text.flush()
        if output.failure:
            status = _fail(Status.INCOMPLETE, f"standard output: {describe(output.failure)}")
    sys.exit(status)


def _hang_up(*_: object) -> None:
    # A closing terminal and its shell each send one, and the second must not cut the power-off short.
    signal.signal(signal.SIGHUP, lambda *_: None)
    raise KeyboardInterrupt


def _status_of(command: Callable[[], object]) -> str | int | None:
    try:
        command()
    except SystemExit as ending:
        return ending.code
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except UsageError as error:
        return _fail(Status.USAGE, error)
    except OSError as error:
        ours = isinstance(error, WriteFailed) or error.errno in _HOST_FAILURES
        return _fail(Status.INCOMPLETE if ours else Status.USAGE, describe(error))
    except MemoryError:
        pass  # It is told below, once the frames that hold the memory are gone.
    except Exception:
        traceback.print_exc()
        return Status.INCOMPLETE
    else:
        return Status.EXPLAINED
    print("pmuvet: out of memory", file=sys.stderr)
    return Status.INCOMPLETE


def _fail(status: Status, message: object) -> Status:
    complain(message)
    return status
