import io
import sys

import pytest
from host.synthetic import Log

from pmuvet.targets.collect import Patience, collect
from pmuvet.targets.link import process_link

WHOLE = Log().end().bytes()
PART = Log().bytes()
HANG = "time.sleep(60)"


@pytest.mark.parametrize(
    ("output", "then", "reason"),
    [
        (WHOLE, HANG, None),
        (PART, HANG, "the run hung"),
        (b"chatter\r\n", HANG, "the run never started: no record"),
        (PART, "", "the run was cut short"),
        (b"", "sys.exit('no plugin')", "exited with status 1: no plugin"),
    ],
)
def test_output_is_kept_and_every_wait_ends(output, then, reason):
    script = f"import os, sys, time\nfor byte in {output!r}: os.write(1, bytes([byte]))\n{then}"
    capture, records = io.BytesIO(), []
    with process_link([sys.executable, "-c", script]) as link:
        stopped = collect(link, capture, records.append, Patience(first=3, next=1))
    assert stopped is None if reason is None else reason in stopped
    assert capture.getvalue().rstrip() == output.rstrip()
    assert len(records) == output.count(b"#pv")
