"""Shapes and a frame for the page's plots. The axes are leather's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from markupsafe import Markup

Point = tuple[float, float]
Box = tuple[float, float, float | None, float | None]
"""Left, right, bottom and top. None is the edge of the plot."""
Project = Callable[[float, float], Point]

MOST_LABELS = 7
_WIDTH = 560
_STYLES = (
    ("\N{BLACK UP-POINTING TRIANGLE}", "m0-6 6 10h-12z"),
    ("\N{WHITE CIRCLE}", "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0"),
    ("\N{WHITE SQUARE}", "m-6.5-6.5h13v13h-13z"),
    ("\N{BLACK DIAMOND}", "m0-5 5 5-5 5-5-5z"),
)


@dataclass(frozen=True)
class Marks:
    """Each style has a shape of its own as well as a colour."""

    name: str
    style: int
    points: Sequence[Point]
    joined: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return _STYLES[self.style][0], f"series{self.style}"

    def draw(self, group: Element, project: Project) -> None:
        places = ["{:.1f} {:.1f}".format(*project(*point)) for point in self.points]
        if self.joined:
            SubElement(group, "path", {"class": "line", "d": "M" + "L".join(places)})
        SubElement(
            group, "path", d="".join(f"M{place}{_STYLES[self.style][1]}" for place in dict.fromkeys(places))
        )


@dataclass(frozen=True)
class Boxes:
    name: str
    kind: str
    """`bars` or `shade`."""
    boxes: Sequence[Box]

    @property
    def key(self) -> tuple[str, str]:
        return "\N{FULL BLOCK}" if self.kind == "bars" else "\N{MEDIUM SHADE}", self.kind

    @property
    def points(self) -> list[Point]:
        return [(x, y or 0) for left, right, *heights in self.boxes for x in (left, right) for y in heights]

    def draw(self, group: Element, project: Project) -> None:
        for left, right, bottom, top in self.boxes:
            x0, y0 = project(left, -float("inf") if bottom is None else bottom)
            x1, y1 = project(right, float("inf") if top is None else top)
            SubElement(group, "path", d=f"M{x0:.1f} {y0:.1f}H{x1:.1f}V{y1:.1f}H{x0:.1f}z")


@dataclass(frozen=True)
class Plot:
    title: str
    svg: Markup
    layers: Sequence[Marks | Boxes]


class _Across(leather.Scale):  # type: ignore[misc]
    """Unlike leather's own scale, it keeps its ends and takes its labels."""

    def __init__(self, ends: Point, labels: Mapping[float, str]) -> None:
        self._ends, self._labels = ends, labels

    def contains(self, value: float) -> bool:
        return True

    def project(self, value: float, start: float, stop: float) -> float:
        low, high = self._ends
        return round(start + (stop - start) * (min(max(value, low), high) - low) / (high - low), 1)

    def ticks(self) -> list[float]:
        return list(self._labels)

    def format_tick(self, value: float, index: int, count: int) -> str:
        return self._labels[value]


class _Layer(leather.Shape):  # type: ignore[misc]
    def __init__(self, layer: Marks | Boxes) -> None:
        self._layer = layer

    def validate_series(self, series: object) -> None:
        """Any numbers will do."""

    def legend_to_svg(self, series: object, palette: object) -> list[object]:
        return []

    def to_svg(self, width: float, height: float, across: _Across, up: Any, *_: object) -> Element:
        def project(x: float, y: float) -> Point:
            return across.project(x, 0, width), min(max(float(up.project(y, height, 0)), 0), height)

        group = Element("g", {"class": self._layer.key[1]})
        self._layer.draw(group, project)
        return group


def plot(
    title: str,
    layers: Sequence[Marks | Boxes],
    names: tuple[str, str],
    ends: Point,
    labels: Mapping[float, str],
) -> Plot:
    """`names` are those of the two axes; `ends` and `labels` are the horizontal one's."""
    layers = [layer for layer in layers if layer.points]
    heights = [0, *(y for layer in layers for _, y in layer.points)]
    low, high = min(heights), max(heights)
    chart = leather.Chart()
    chart.set_x_scale(_Across(ends, labels))
    chart.add_y_scale(*((low, high) if high - low >= 1 else (-1, 1)))
    chart.add_x_axis(name=names[0])
    chart.add_y_axis(name=names[1], tick_formatter=lambda value, *_: f"{float(value):g}")
    for layer in layers:
        chart.add_series(leather.Series([(0, 0)]), _Layer(layer))
    height = _WIDTH // 2
    root = Element("svg", {"viewBox": f"0 0 {_WIDTH} {height}", "role": "img", "aria-label": title})
    root.append(chart.to_svg_group(_WIDTH, height))
    return Plot(title, Markup(tostring(root, encoding="unicode")), layers)
