"""How far one boot has come."""

from dataclasses import dataclass

from pmuvet.log.records import Record


@dataclass
class Attempt:
    boot: str
    check: str | None = None
    trials: int = 0

    def follow(self, record: Record) -> None:
        if record.type == "check":
            self.check = record.fields.get("id")
        elif record.type == "done":
            self.check = None
        elif record.type in ("trial", "event") and record.fields.get("n", "").isdecimal():
            self.trials = int(record.fields["n"])

    @property
    def trial(self) -> int | None:
        """The one that is running."""
        return self.trials + 1 if self.check else None

    @property
    def position(self) -> str:
        if self.check:
            return f"in trial {self.trial} ({self.check})"
        return f"after trial {self.trials}" if self.trials else "before its first trial"
