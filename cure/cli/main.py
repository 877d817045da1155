"""The `cure` command. It never imports scikit-learn to fit or predict, which saves a second."""

import errno
import os
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from importlib.util import find_spec
from typing import BinaryIO, cast

from cure import pipeline
from cure.cli.demo import run_demo
from cure.cli.flags import build_parser, read_parameters
from cure.cli.labeling import Labeling
from cure.cli.notes import list_columns, note_changes, note_choice_of_k, note_dominant_column
from cure.cli.output import check_outputs, choose_label_writer, choose_picture_writer, name_outputs
from cure.explain.description import Description, printable
from cure.explain.stability import measure_stability
from cure.explain.tally import find_means
from cure.io.files import FileSource
from cure.io.table import Table
from cure.model.storage import load_model, write_model
from cure.settings import check_parameters
from cure.support.atomic import replacing, save, saving_each
from cure.support.execution import Execution


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status.

    With no `argv` it is the whole process, which then dies of any signal that stops it. Only that
    tells a calling script to stop too.
    """
    arguments = build_parser().parse_args(argv)
    # Being terminated, or losing the terminal, then removes unfinished files as Ctrl-C does.
    # A signal that is ignored, as under nohup, stays so.
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    endings = [number for number in endings if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, _interrupt) for number in endings}
    try:
        if sys.stdout is None:
            raise OSError("Standard output is closed.")
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell(str(message))
            if arguments.command == "demo":
                run_demo(arguments.rows, arguments.plot)
            else:
                _label_files(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_standard_output()
    except KeyboardInterrupt as interruption:
        number = interruption.args[0] if interruption.args else signal.SIGINT
        _tell("Interrupted.")
        if argv is None and os.name == "posix":
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        return 128 + int(number)
    except MemoryError:
        _tell("Out of memory. Try a smaller --sample-size.")
        return 1
    except (ValueError, TypeError, OSError, ImportError) as error:
        _tell(str(error))
        return 1
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return 0


def _interrupt(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)


def _label_files(arguments: Namespace) -> None:
    """Run `fit` or `predict`, which differ only in where the model comes from."""
    fits, prints = arguments.command == "fit", arguments.output == "-"
    parameters = read_parameters(arguments)
    settings = check_parameters(parameters)
    can_show_progress = sys.stderr.isatty() and find_spec("tqdm") is not None
    verbose = getattr(arguments, "verbose", can_show_progress)
    execution = Execution.from_options(parameters.n_jobs, verbose)
    reading = ("columns", "exclude", "weights", "header", "decimal", "encoding")
    table = Table(arguments.inputs, **{name: getattr(arguments, name) for name in reading})

    outputs = [None if prints else arguments.output, arguments.plot]
    inputs = table.find_paths()
    (outputs if fits else inputs).append(arguments.model)
    check_outputs([path for path in outputs if path is not None], inputs)
    flag = "--keep" if arguments.keep else "--confidence" * arguments.confidence
    write_labels = choose_label_writer(arguments.output, flag)
    write_picture = arguments.plot and choose_picture_writer(arguments.plot)

    if fits:
        source = FileSource(table, None, skips_missing=settings.missing == "skip", weights=None)
    else:
        model = load_model(arguments.model)
        source = cast(FileSource, pipeline.open_for(model, table))
    keep = arguments.keep
    kept = source.keep(None if keep == ["all"] else keep) if keep else []
    names = name_outputs(kept, ["confidence", "label"] if arguments.confidence else ["label"])
    if fits:
        model = pipeline.fit(source, settings, execution)

    labeling = Labeling(model, adds_confidence=arguments.confidence)
    with ExitStack() as drafts:  # No earlier file is replaced until all the new ones are saved.
        with closing(source.stream(labeling.label, execution)) as blocks:
            if prints:
                n_escaped = _print(partial(write_labels, names, blocks))
            else:
                file = drafts.enter_context(replacing(arguments.output))
                n_escaped = write_labels(names, saving_each(blocks, file), file)
                save(file)
        if write_picture:
            file = drafts.enter_context(replacing(arguments.plot))
            write_picture(model, table, file)
            save(file)
        if fits and arguments.model:
            write_model(model, drafts.enter_context(replacing(arguments.model)))
    if n_escaped is None:
        return

    # Advice names flags that only a fit takes.
    advice = [*note_choice_of_k(model), *note_dominant_column(model, source)] if fits else []
    notes = [*advice, *note_changes(source, n_escaped)]
    stability = measure_stability(model, source, execution) if arguments.stability else None
    means = find_means(labeling.chosen, labeling.counts, model.transform.metric)
    description = Description(model, source, labeling.counts, means, stability)
    print(list_columns(source), description, *notes, sep="\n", file=sys.stderr)


def _print(write: Callable[[BinaryIO], int]) -> int | None:
    """Return None if the reader closed the pipe, as `head` does. Other outputs are still saved."""
    try:
        n_escaped = write(sys.stdout.buffer)
        sys.stdout.flush()
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if error.errno != errno.EPIPE and (os.name, error.errno) != ("nt", errno.EINVAL):
            raise
        _discard_standard_output()
        return None
    return n_escaped


def _discard_standard_output() -> None:
    """Otherwise Python would try to flush it again on leaving, and complain."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def _tell(message: str) -> None:
    # A path or a library's message may hold line breaks, or codes that a terminal would obey.
    with suppress(OSError):  # The terminal may be gone.
        print(f"cure: {printable(message.strip())}", file=sys.stderr)
