"""Tables and a plot of what `bench/run-primitives mass_update` measured.

python bench/strategies.py cpu.csv gpu.csv --bincount --plot docs/strategies.svg
"""

import argparse
import csv
import statistics
import timeit
from dataclasses import dataclass
from importlib import import_module

import numpy as np

SPREADS = ("uniform", "skewed")
AUTO = "auto"


@dataclass
class Sweep:
    device: str
    labels: int
    ceiling: float  # labels a second at the memory's bandwidth
    rates: dict[tuple[str, int], dict[str, float]]  # by spread and k, then by strategy

    @property
    def strategies(self) -> list[str]:
        return [name for name in next(iter(self.rates.values())) if name != AUTO]


def read_sweep(path: str) -> Sweep:
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    first = rows[0]
    ceiling = 8 * float(first["bandwidth"]) / int(first["bits"])
    sweep = Sweep(first["device"], int(first["labels"]), ceiling, {})
    for row in sorted(rows, key=lambda row: SPREADS.index(row["spread"])):
        rates = sweep.rates.setdefault((row["spread"], int(row["clusters"])), {})
        rates[row["options"].removeprefix("strategy: ")] = sweep.labels / float(row["seconds"])
    return sweep


def bincount_rate(spread: str, clusters: int, count: int) -> float:
    """On int64 labels, which NumPy need not convert, drawn as in mass_update.cpp."""
    u = np.random.default_rng(1).random(count)
    drawn = u * clusters if spread == "uniform" else 1 / (1 - u * clusters / (clusters + 1)) - 1
    labels = np.minimum(drawn.astype(np.int64), clusters - 1)
    return count / statistics.median(timeit.repeat(lambda: np.bincount(labels), number=1))


def print_table(sweep: Sweep, with_bincount: bool) -> None:
    names = [*sweep.strategies, AUTO]
    last = "Best over `numpy.bincount`" if with_bincount else "Best, of the bandwidth"
    print(f"\n{sweep.device}, {sweep.labels:,} labels, in billions a second\n")
    print("| Labels | k |", *(f"`{name}` |" for name in names), f"{last} |")
    print("|---" * (len(names) + 3) + "|")
    for (spread, clusters), rates in sweep.rates.items():
        best = max(rates[name] for name in sweep.strategies)
        if with_bincount:
            verdict = f"{best / bincount_rate(spread, clusters, sweep.labels):.1f}x"
        else:
            verdict = f"{best / sweep.ceiling:.0%}"
        cells = (f"{float(f'{rates[name] / 1e9:.3g}'):g} |" for name in names)
        print(f"| {spread} | {clusters:,} |", *cells, f"{verdict} |")


def plot(sweeps: list[Sweep], path: str) -> None:
    pyplot = import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure, grid = pyplot.subplots(
        len(sweeps), len(SPREADS), figsize=(9, 3 * len(sweeps)), sharey="row", squeeze=False
    )
    for sweep, row in zip(sweeps, grid, strict=True):
        for spread, axes in zip(SPREADS, row, strict=True):
            counts = [clusters for kind, clusters in sweep.rates if kind == spread]
            for name, marker in zip(sweep.strategies, "os^Dvx+", strict=False):
                rates = [sweep.rates[spread, clusters][name] / 1e9 for clusters in counts]
                axes.loglog(counts, rates, marker=marker, markersize=4, label=name)
            axes.axhline(sweep.ceiling / 1e9, color="gray", linestyle=":", label="memory bandwidth")
            axes.set_xticks(counts, map(str, counts))
            axes.minorticks_off()
            axes.set(title=f"{sweep.device}, {spread}", xlabel="k")
        row[0].set_ylabel("billion labels a second")
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="lower center", ncols=5)
    figure.tight_layout(rect=(0, 0.05, 1, 1))
    figure.savefig(path, metadata={"Date": None} if path.endswith(".svg") else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="+", help="CSV files, one for each device")
    parser.add_argument("--bincount", action="store_true", help="time NumPy here, beside the first")
    parser.add_argument("--plot", help="the picture to write; needs matplotlib")
    arguments = parser.parse_args()
    sweeps = [read_sweep(path) for path in arguments.sweeps]
    for index, sweep in enumerate(sweeps):
        print_table(sweep, arguments.bincount and index == 0)
    if arguments.plot:
        plot(sweeps, arguments.plot)


if __name__ == "__main__":
    main()
