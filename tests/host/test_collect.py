import io
import sys

import pytest
from host.synthetic import Log

from pmuvet.targets.collect import Collector, Timeouts
from pmuvet.targets.link import Connection
from pmuvet.targets.process import process_link
from pmuvet.targets.stale import Identity

WHOLE = Log().end().bytes()
PART = Log().bytes()
IN_TRIAL = Log().check("exact").group().trial("1/2", "n=6").bytes()
HANG = "time.sleep(60)"


@pytest.mark.parametrize(
    ("output", "then", "reason"),
    [
        (WHOLE, HANG, None),
        (PART, HANG, "the run hung before its first trial"),
        (IN_TRIAL, HANG, "the run hung in trial 7 (exact)"),
        (b"chatter\r\n", HANG, "the run never started: no record"),
        (PART, "", "the run was cut short"),
        (b"", "sys.exit('no plugin')", "exited with status 1"),
    ],
)
def test_output_is_kept_and_every_wait_ends(output, then, reason):
    script = f"import os, sys, time\nfor byte in {output!r}: os.write(1, bytes([byte]))\n{then}"
    capture, records = io.BytesIO(), []
    with process_link([sys.executable, "-c", script]) as link:
        stopped = Collector(
            Connection(link), Identity("plan id=3\n"), capture, Timeouts(5, 2), records.append, print
        ).collect()
    assert stopped is None if reason is None else reason in stopped
    assert capture.getvalue().rstrip() == output.rstrip()
    assert len(records) == output.count(b"#pv")
