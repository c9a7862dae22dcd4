"""A chart, apart from how it is drawn."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tablellm.output.files import check_target, write_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Kind = Literal["bar", "line", "scatter", "histogram"]
KINDS: tuple[Kind, ...] = ("bar", "line", "scatter", "histogram")
FORMATS = (".png", ".svg", ".html")


@dataclass(frozen=True)
class Chart:
    kind: Kind
    title: str
    x_label: str
    y_label: str
    x: list[Any] = field(repr=False)  # labels for bars; numbers or dates otherwise
    series: dict[str, list[float | None]] = field(repr=False)  # each as long as `x`
    notes: list[str] = field(default_factory=list)  # what was left out

    def figure(self) -> "Figure":
        """A Matplotlib figure, to change further."""
        from tablellm.output.figure import draw

        return draw(self)

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """As .png, .svg or .html."""
        from tablellm.output.figure import render

        target = check_target(path, overwrite, FORMATS)
        return write_file(target, render(self, target.suffix.lower()), overwrite)

    def _repr_png_(self) -> bytes:
        from tablellm.output.figure import render

        return render(self, ".png")
