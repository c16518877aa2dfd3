from dataclasses import dataclass


@dataclass
class Figure:
    name: str
    unit: str
    baseline: float
    measured: float
    most: float | None = None
    """The target: in the figure's unit, or for seconds as a multiple of the baseline."""

    @property
    def held(self):
        return self.measured / self.baseline if self.unit == "s" else self.measured

    @property
    def is_met(self):
        return self.most is None or self.held <= self.most

    def row(self):
        digits, times = (2, " times") if self.unit == "s" else (0, "")
        baseline = f"{self.baseline:,.{digits}f}"
        measured = f"{self.measured:,.{digits}f} {self.unit}" + (
            f", {self.held:.{2 if self.held >= 0.1 else 3}f}{times}" if times else ""
        )
        target = "" if self.most is None else f"{self.most:,}{times}: {'met' if self.is_met else 'MISSED'}"
        return f"| {self.name} | {baseline} | {measured} | {target} |"
