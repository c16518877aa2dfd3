"""One run's part of each file of a report. So a fleet's runs need never all be in memory."""

import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pmuvet.judge.model import Run
from pmuvet.report.forms.cases import Suite, suite_of
from pmuvet.report.forms.finding_files import finding_files
from pmuvet.report.forms.json_report import run_json
from pmuvet.report.forms.spreadsheet import run_csv
from pmuvet.report.forms.summary import run_summary
from pmuvet.report.page import run_article
from pmuvet.report.words.fleet import Outline, outline


class PackedText:
    """Text that waits to be written, in a tenth of the room."""

    def __init__(self, pieces: Iterable[str]) -> None:
        packer, packed = zlib.compressobj(zlib.Z_BEST_SPEED), io.BytesIO()
        for piece in pieces:
            packed.write(packer.compress(piece.encode()))
        self._packed = packed.getvalue() + packer.flush()

    def __iter__(self) -> Iterator[str]:
        yield zlib.decompress(self._packed).decode()


@dataclass(frozen=True)
class RunParts:
    """Each text may be made as it is read, and so can be read only once."""

    outline: Outline
    suite: Suite
    summary: str
    findings: dict[str, str]
    json: Iterable[str]
    csv: Iterable[str]
    article: Iterable[str] | None
    """None if the page does not show the run in full."""

    def packed(self) -> "RunParts":
        """One that no longer needs its run."""
        article = self.article and PackedText(self.article)
        return replace(self, json=PackedText(self.json), csv=PackedText(self.csv), article=article)


def run_parts(run: Run, among: int, in_full: bool = True) -> RunParts:
    """`run` names nothing private. It is one of so many in its report."""
    return RunParts(
        outline(run),
        suite_of(run),
        run_summary(run, named=among > 1),
        finding_files([run]),
        run_json(run),
        run_csv(run),
        run_article(run, among) if in_full else None,
    )
