"""`cure demo`: the paper's first data set, clustered, scored and drawn."""

import sys
import time

from cure import pipeline
from cure.cli.output import check_outputs, choose_picture_writer
from cure.datasets import make_paper_shapes
from cure.explain.description import Description
from cure.explain.totals import Totals
from cure.io.arrays import ArraySource
from cure.settings import Parameters, check_parameters
from cure.support.atomic import replacing
from cure.support.execution import Execution


def run_demo(n_rows: int, picture: str) -> None:
    from sklearn.metrics import adjusted_rand_score

    check_outputs([picture], inputs=[])
    try:
        write_picture = choose_picture_writer(picture)
    except ImportError as error:  # The rest is worth seeing on a plain install.
        write_picture = None
        print(error, file=sys.stderr)

    X, truth = make_paper_shapes(n_rows)
    parameters = Parameters(n_clusters=int(truth.max()) + 1)
    execution = Execution.from_options(parameters.n_jobs, verbose=False)
    start, source = time.perf_counter(), ArraySource(X)
    model = pipeline.fit(source, check_parameters(parameters), execution)
    labels = pipeline.label(model, source, execution)
    seconds = time.perf_counter() - start

    table = Description(model, source, Totals.of_labels(labels, model.n_clusters))
    score = adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])
    print(f"Clustered {n_rows:,} points in {seconds:.2f} s.\n{table}")
    print(f"Adjusted Rand index, noise aside: {score:.4f} (1 is perfect)")
    if write_picture:
        with replacing(picture) as file:
            write_picture(model, X, file)
        print(f"Drew {picture}")
