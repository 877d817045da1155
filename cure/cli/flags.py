"""The command's arguments. The flags of a fit, and their defaults, come from `Parameters`."""

import csv
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from typing import Any, NoReturn

from cure import __version__
from cure.settings import Parameters
from cure.space.metrics import METRICS

_HELP = {
    "n_clusters": "clusters to find, or auto to choose how many",
    "distance_threshold": "in place of -k: join rows that are at most this far apart",
    "n_representatives": "scattered points that describe a cluster",
    "shrink": "how far they move toward the mean, 0 to 1; a number gives the paper's algorithm",
    "metric": ", ".join(METRICS),
    "p": "the exponent of the minkowski metric",
    "scale": "standard divides each column by its deviation, for columns in different units",
    "missing": "skip gives -1 to a row with an empty cell",
    "scatter_from": "pick scattered points from a cluster's members or representatives",
    "sample_size": "rows to cluster, a fraction of the rows, or none for no sampling",
    "min_cluster_size": "the smallest cluster that matters, in rows or as a fraction",
    "n_partitions": "parts of the sample to cluster separately at first",
    "partition_reduction": "a partition stops at this many times fewer clusters than points",
    "partition_threshold": "a partition also stops at the first merge above this distance",
    "prune_at": "outlier phase 1 comes when this fraction of the clusters is left",
    "prune_size": "phase 1 drops clusters of at most this many sample rows; 0 turns it off",
    "mark_outliers": "give -1 to rows that lie outside every cluster",
    "n_jobs": "threads; -1 is every core",
    "random_state": "the seed of the sample and the partitions",
    "verbose": "show progress (default: on a terminal, if tqdm is installed)",
}
# The flags for input and output that take a value: its name in the help, and the help.
_FILE_FLAGS = {
    "--columns": ("X,Y", "names, or positions from 0 (default: numeric columns, but no index)"),
    "--exclude": ("X,Y", "columns that are not features"),
    "--weights": ("COLUMN", "the column that holds each row's weight in a fit"),
    "--keep": ("X,Y", "columns to write beside each label, or all"),
    "--decimal": ("MARK", "say whether . or , marks decimals"),
    "--encoding": ("NAME", "of text files (default: %(default)s)"),
    "--plot": ("FILE", "draw the clusters, as .png, .svg or .pdf"),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="cure", description="CURE clustering for files of any size.")
    parser.add_argument("--version", action="version", version=f"cure {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    fit = add_command("fit", "Cluster a sample of the rows, and label them all.")
    _add_files(fit)
    fit.add_argument("--model", metavar="FILE", help="save the model, as .npz")
    _add_parameters(fit, [field.name for field in fields(Parameters)])

    predict = add_command("predict", "Label rows with a saved model.")
    predict.add_argument("model", metavar="MODEL", help="a model that cure fit saved")
    _add_files(predict)
    _add_parameters(predict, ["n_jobs", "verbose"])

    demo = add_command("demo", "Cluster generated points, then score and draw the result.")
    demo.add_argument("--rows", type=int, default=1_000_000, help="default: %(default)s")
    demo.add_argument("--plot", metavar="FILE", default="demo.png", help="default: %(default)s")
    return parser


def read_parameters(arguments: Namespace) -> Parameters:
    given = {name: value for name, value in vars(arguments).items() if name in _HELP}
    return Parameters(**given)


def _add_files(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a text, Parquet or .npy file, glob or folder")
    output_help = "write the labels as .csv, .parquet or .npy (default: CSV on standard output)"
    add("-o", "--output", metavar="FILE", help=output_help)
    for flag, (value, text) in _FILE_FLAGS.items():
        add(flag, metavar=value, type=_split_names if value == "X,Y" else str, help=text)
    add("--header", action=BooleanOptionalAction, help="say whether a line names the columns")
    add("--confidence", action="store_true", help="write each row's highest probability too")
    add("--stability", action="store_true", help="show how well each cluster comes back in refits")
    parser.set_defaults(output="-", header="auto", decimal="auto", encoding="utf-8")


def _add_parameters(parser: ArgumentParser, names: Iterable[str]) -> None:
    group = parser.add_argument_group("parameters, as in cure.CURE")
    for name in names:
        default, text = getattr(Parameters, name), _HELP[name]
        options: dict[str, Any] = {"type": _parse_value, "metavar": "VALUE"}
        if isinstance(default, bool):
            options = {"action": BooleanOptionalAction}
        elif default is not None:
            text += f" (default: {default:{'.3g' if isinstance(default, float) else ''}})"
        short = ["-k"] if name == "n_clusters" else []
        flag = "--" + name.replace("_", "-")
        group.add_argument(*short, flag, dest=name, default=SUPPRESS, help=text, **options)


def _parse_value(text: str) -> object:
    """Read a value as Python would, and leave judging it to `check_parameters`."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return None if text.lower() == "none" else text


def _split_names(text: str) -> list[str]:
    return next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
