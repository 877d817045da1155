"""`cure demo`: the paper's first data set, clustered, scored and drawn."""

import sys
import time

from cure.cli.output import check_outputs, choose_picture_writer
from cure.datasets import make_paper_shapes
from cure.model.fitted import fitted_model
from cure.support.atomic import replacing


def run_demo(n_rows: int, picture: str) -> None:
    from sklearn.metrics import adjusted_rand_score

    from cure.estimator import CURE

    check_outputs([picture], inputs=[])
    try:
        write_picture = choose_picture_writer(picture)
    except ImportError as error:  # The rest is worth seeing on a plain install.
        write_picture = None
        print(error, file=sys.stderr)

    X, truth = make_paper_shapes(n_rows)
    start = time.perf_counter()
    model = CURE(int(truth.max()) + 1).fit(X)
    print(f"Clustered {n_rows:,} points in {time.perf_counter() - start:.2f} s.")
    print(model.describe(X))
    score = adjusted_rand_score(truth[truth >= 0], model.labels_[truth >= 0])
    print(f"Adjusted Rand index, noise aside: {score:.4f} (1 is perfect)")
    if write_picture:
        with replacing(picture) as file:
            write_picture(fitted_model(model), X, file)
        print(f"Drew {picture}")
