"""Draws the speed ratios of one run. Needs the `benchmark` extra."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


def draw(ratios: Mapping[str, float], title: str, path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mnemolog"})
    figure = Figure(figsize=(7, 2.8), layout="constrained")
    axes, works = figure.subplots(), list(ratios)
    bars = axes.barh(works, [*ratios.values()], height=0.55, color="#3b6ea5", label="Mnemolog")
    axes.bar_label(bars, fmt="%.2f", padding=4)
    axes.axvline(1, color="#555555", linestyle=":", label="the faster peer")
    axes.set(xlim=(0, max(1.05, *ratios.values())), title=title)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", bbox_to_anchor=(0.94, 0), frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
