"""The `cure` command. It never imports scikit-learn to fit or predict, which saves a second."""

import errno
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from importlib.util import find_spec
from typing import cast

from cure import pipeline
from cure.cli.demo import run_demo
from cure.cli.flags import build_parser, read_parameters
from cure.cli.output import check_outputs, choose_label_writer, choose_picture_writer, write_csv
from cure.cli.summary import Tally
from cure.io.files import FileSource
from cure.io.table import Table
from cure.model.storage import load_model, save_model
from cure.settings import check_parameters
from cure.support.atomic import replacing, saving_each
from cure.support.execution import Execution
from cure.support.types import Labels

_LISTED_COLUMNS = 20


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    # Being terminated then removes unfinished files, as Ctrl-C does.
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if sys.stdout is None:
            raise OSError("Standard output is closed.")
        if arguments.command == "demo":
            run_demo(arguments.rows, arguments.plot)
        else:
            _label_files(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_standard_output()
    except KeyboardInterrupt:
        return _fail("Interrupted.", 128 + signal.SIGINT)
    except MemoryError:
        return _fail("Out of memory. Try a smaller --sample-size.")
    except (ValueError, TypeError, OSError, ImportError) as error:
        return _fail(str(error))
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    return 0


def _label_files(arguments: Namespace) -> None:
    """Run `fit` or `predict`, which differ only in where the model comes from."""
    fits, prints = arguments.command == "fit", arguments.output == "-"
    parameters = read_parameters(arguments)
    settings = check_parameters(parameters)
    can_show_progress = sys.stderr.isatty() and find_spec("tqdm") is not None
    verbose = getattr(arguments, "verbose", can_show_progress)
    execution = Execution.from_options(parameters.n_jobs, verbose)
    table = Table(
        arguments.inputs,
        columns=arguments.columns,
        header=arguments.header,
        decimal=arguments.decimal,
    )

    outputs = [None if prints else arguments.output, arguments.plot]
    inputs = table.find_paths()
    (outputs if fits else inputs).append(arguments.model)
    check_outputs([path for path in outputs if path is not None], inputs)
    write_labels = None if prints else choose_label_writer(arguments.output)
    write_picture = arguments.plot and choose_picture_writer(arguments.plot)

    if fits:
        source = FileSource(table)
        model = pipeline.fit(source, settings, execution)
    else:
        model = load_model(arguments.model)
        source = cast(FileSource, pipeline.open_for(model, table))

    tally, is_complete = Tally(model), True
    with ExitStack() as drafts:  # No earlier file is replaced until all the new ones are written.
        with closing(source.label_blocks(model.predictor.label, execution)) as blocks:
            counted = map(tally.count, blocks)
            if write_labels:
                file = drafts.enter_context(replacing(arguments.output))
                write_labels(saving_each(counted, file), file)
            else:
                is_complete = _print_labels(counted)
        if write_picture:
            write_picture(model, table, drafts.enter_context(replacing(arguments.plot)))
        if fits and arguments.model:
            save_model(model, arguments.model)
    if is_complete:
        print(_describe_columns(source), tally, sep="\n", file=sys.stderr)


def _print_labels(blocks: Iterable[Labels]) -> bool:
    """Say whether all were wanted. After `| head`, the model and the picture still are."""
    try:
        write_csv(blocks, sys.stdout.buffer)
        sys.stdout.flush()
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        _discard_standard_output()
        return False
    return True


def _is_closed_pipe(error: OSError) -> bool:
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == errno.EINVAL)


def _discard_standard_output() -> None:
    """Otherwise Python would try to flush it again on leaving, and complain."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def _describe_columns(source: FileSource) -> str:
    file = source.files[0]

    def join(columns: list[int]) -> str:
        more = len(columns) - _LISTED_COLUMNS
        listed = ", ".join(map(file.describe, columns[:_LISTED_COLUMNS]))
        return f"{listed} and {more:,} more" if more > 0 else listed

    left_out = f" (left out: {join(file.left_out)})" if file.left_out else ""
    return f"Columns: {join(file.chosen)}{left_out}"


def _fail(message: str, status: int = 1) -> int:
    # A path or a library's message may hold line breaks, or codes that a terminal would obey.
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message.strip())
    print(f"cure: {line}", file=sys.stderr)
    return status
