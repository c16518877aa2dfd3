"""What the `pmuvet_run` fixture gives."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pmuvet.base.errors import printable
from pmuvet.judge.model import FAILING, GRAVITY, Expectation

Json = dict[str, Any]


@dataclass(frozen=True)
class Result:
    folder: Path
    report: Json = field(repr=False)
    """The run, as report.json has it."""

    @property
    def source(self) -> str:
        return str(self.report["source"])

    @property
    def origin(self) -> str:
        """The source; for a guest, with its hypervisor."""
        return printable(self.report["hypervisor"]["text"]) if self.report["hypervisor"] else self.source

    @property
    def runner(self) -> str | None:
        runner: str | None = self.report["runner"]
        return runner

    @property
    def complete(self) -> bool:
        return bool(self.report["complete"])

    @property
    def problems(self) -> list[str]:
        return [
            f"line {problem['line']}: {problem['text']}" if problem["line"] else problem["text"]
            for problem in self.report["problems"]
        ]

    @property
    def conclusion(self) -> str:
        return str(self.report["conclusion"])

    @property
    def warnings(self) -> list[Json]:
        return list(self.report["warnings"])

    @property
    def notes(self) -> list[str]:
        """The warnings and the conclusion, as printable lines."""
        lines = [*(f"Warning: {warning['text']}" for warning in self.warnings), self.conclusion]
        return list(map(printable, lines))

    @property
    def unmet(self) -> list[str]:
        return list(self.report["unmet"])

    @property
    def findings(self) -> list[Json]:
        return list(self.report["findings"])

    @property
    def verdicts(self) -> dict[str, str]:
        return {check["id"]: self.check(check["id"])["verdict"] for check in self.report["checks"]}

    def check(self, name: str) -> Json:
        """Where it ran on several kinds of core, the gravest verdict; an unexpected failure comes first."""
        checks: list[Json] = [check for check in self.report["checks"] if check["id"] == name]
        if not checks:
            raise KeyError(f"the run has no check {name!r}")
        failed = [
            each for each in checks if each["verdict"] in FAILING and each["expectation"] != Expectation.MET
        ]
        return min(failed or checks, key=lambda check: GRAVITY.index(check["verdict"]))

    def trials(self, **wanted: object) -> list[Json]:
        """Fails if there is none, so that a loop over them cannot pass by testing nothing."""
        found = [trial for trial in self.report["trials"] if wanted.items() <= trial.items()]
        if not found:
            raise AssertionError(f"no trial has {wanted}")
        return found
