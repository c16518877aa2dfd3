import gzip
import os

import pytest
from host.synthetic import rule_and_erratum

from pmuvet.base.errors import UsageError
from pmuvet.base.limits import LOG_BYTES, LOG_LINE_BYTES, MIB, NESTING, TEXT_BYTES
from pmuvet.base.toml_table import Table
from pmuvet.image import logs


@pytest.mark.parametrize(
    ("command", "size", "cause"),
    [
        (["report"], LOG_BYTES + 1, "the limit is 512 MiB"),
        (["report"], LOG_LINE_BYTES + 1, "a line of over 16 MiB"),
        (["image", "--experiment"], TEXT_BYTES + 1, "the limit is 16 MiB"),
        (["lab"], TEXT_BYTES + 1, "the limit is 16 MiB"),
    ],
)
def test_too_much_is_refused(pmuvet, tmp_path, command, size, cause):
    (tmp_path / "file").touch()
    os.truncate(tmp_path / "file", size)
    result = pmuvet(*command, tmp_path / "file", output=tmp_path / "out")
    assert result.status == 2 and cause in result.stderr


def test_the_longest_line_is_read(tmp_path):
    capture = b"x" * LOG_LINE_BYTES + b"\r" + rule_and_erratum().bytes()
    (tmp_path / "log").write_bytes(capture)
    assert b"".join(logs.stream_capture(tmp_path / "log").chunks) == capture


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(bytes(2 * MIB)), "too large"),
        (b"plain", "Not a gzip"),
        (gzip.compress(b"cut short")[:-9], "ended before"),
    ],
    ids=["large", "plain", "cut"],
)
def test_a_compressed_log_is_held_to_its_unpacked_size(monkeypatch, tmp_path, data, cause):
    monkeypatch.setattr(logs, "LOG_BYTES", MIB)
    (tmp_path / "log.gz").write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        list(logs.stream_capture(tmp_path / "log.gz").chunks)


@pytest.mark.parametrize("depth", [NESTING, 5000])
@pytest.mark.parametrize(
    "nest", [lambda n: f"a = {'[' * n}{']' * n}", lambda n: f"{'a.' * n}a = 1"], ids=["lists", "keys"]
)
def test_nesting(tmp_path, nest, depth):
    (tmp_path / "file").write_text(nest(NESTING - 1))
    assert "a" in Table.read(tmp_path / "file")
    (tmp_path / "file").write_text(nest(depth))
    with pytest.raises(UsageError, match="nested too deeply"):
        Table.read(tmp_path / "file")
