"""`cure fit` on large files: its score, its memory, and its time beside one bare read.

Both the command and the bare read run as a new process, on a file in the page cache.
FILE_BENCH_SCALE=0.1 runs a tenth of the rows, and checks no ratio: starting up would be most of it.
"""

import os
import subprocess
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

from cure import CURE
from cure.datasets import make_paper_shapes

SCALE = float(os.environ.get("FILE_BENCH_SCALE", 1))
ROWS = {"npy": 100_000_000, "parquet": 100_000_000, "csv": 10_000_000}
BLOCK_ROWS = 1_000_000
N_VECTORS, VECTOR_LENGTH, N_TOPICS = 1_000_000, 384, 20
N_CLUSTERS = 5
ROUNDS = 3

LEAST_ARI = 0.99
MOST_MEGABYTES = 400
MOST_BARE_READS = 3
MOST_MEGABYTES_FOR_VECTORS = 600

BARE_READS = {
    "parquet": "from pyarrow.parquet import ParquetFile as F; blocks = F(path).iter_batches()",
    "csv": "from pyarrow.csv import open_csv; blocks = open_csv(path)",
}


def write_points(path, n_blocks):
    """Write Data set 1 a block at a time, and return each block's true labels."""
    truths = []

    def generate():
        for seed in range(n_blocks):
            X, y = make_paper_shapes(BLOCK_ROWS, random_state=seed)
            truths.append(y.astype(np.int8))
            yield X

    if path.suffix == ".npy":
        blocks = np.lib.format.open_memmap(path, "w+", np.float64, (n_blocks * BLOCK_ROWS, 2))
        for block, X in zip(np.split(blocks, n_blocks), generate(), strict=True):
            block[:] = X
        blocks.flush()
    else:
        kind = pa.csv.CSVWriter if path.suffix == ".csv" else pa.parquet.ParquetWriter
        with kind(path, pa.schema({"x": pa.float64(), "y": pa.float64()})) as writer:
            for X in generate():
                writer.write_table(pa.table({"x": X[:, 0], "y": X[:, 1]}))
    return truths


def score(truths, labels):
    """Return the adjusted Rand index without noise, from a table of counts built in blocks."""
    counts = np.zeros((N_CLUSTERS, N_CLUSTERS))
    for truth, found in zip(truths, np.split(labels, len(truths)), strict=True):
        cells = (truth * N_CLUSTERS + found)[truth >= 0]
        counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
    sizes = counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    in_both, in_truth, in_found, in_all = (np.sum(n * (n - 1) / 2) for n in sizes)
    by_chance = in_truth * in_found / in_all
    return (in_both - by_chance) / ((in_truth + in_found) / 2 - by_chance)


def measure_megabytes(command):
    """Return the peak of resident memory that no file backs. Only Linux tells the two apart."""
    peak = 0
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            sizes = [line.split()[1] for line in lines if line.startswith(("RssAnon", "RssShmem"))]
            peak = max(peak, sum(map(int, sizes)))
            time.sleep(0.002)
    assert process.returncode == 0
    return peak * 1024 / 1e6


def time_bare_read(kind, path):
    """Return the seconds of the whole process, and of its reading alone."""
    script = (
        f"import sys, time; path = sys.argv[1]; {BARE_READS[kind]}; start = time.perf_counter(); "
        "sum(map(len, blocks)); print(time.perf_counter() - start)"
    )
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", script, path])
    return time.perf_counter() - start, float(printed)


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    for path in tmp_path.iterdir():  # pytest would keep these gigabytes for three runs.
        path.unlink()


def run_fit(benchmark, points, output, *flags):
    """Time the command, and return the facts about it that the benchmark keeps."""
    command = [sys.executable, "-m", "cure", "fit", points, "-o", output, *map(str, flags)]
    benchmark.pedantic(
        subprocess.run,
        args=(command,),
        kwargs={"check": True, "stderr": subprocess.DEVNULL},
        setup=lambda: output.unlink(missing_ok=True),  # Deleting old labels is not the work.
        rounds=ROUNDS,
        warmup_rounds=1,
    )
    facts, kind = benchmark.extra_info, points.suffix[1:]
    if sys.platform == "linux":
        facts["megabytes"] = measure_megabytes(command)
    if benchmark.stats:
        facts["seconds"] = benchmark.stats["min"]
    if kind in BARE_READS and benchmark.stats:
        whole, reading = min(time_bare_read(kind, points) for _ in range(ROUNDS))
        facts["bare_process_seconds"], facts["bare_reading_seconds"] = whole, reading
        facts["bare_reads"] = facts["seconds"] / whole
    return facts


def show(name, facts):
    print(f"\n{name}:", {fact: round(value, 4) for fact, value in facts.items()})


def count_blocks(kind):
    return max(1, round(ROWS[kind] * SCALE / BLOCK_ROWS))


@pytest.mark.parametrize("kind", ROWS)
def test_fit_file(benchmark, folder, kind):
    points, labels = folder / f"points.{kind}", folder / "labels.npy"
    truths = write_points(points, count_blocks(kind))
    facts = run_fit(benchmark, points, labels, "-k", N_CLUSTERS)
    facts["rows"], facts["ari"] = len(truths) * BLOCK_ROWS, float(score(truths, np.load(labels)))
    show(kind, facts)

    assert facts["ari"] >= LEAST_ARI
    assert facts.get("megabytes", 0) <= MOST_MEGABYTES
    if SCALE >= 1:
        assert facts.get("bare_reads", 0) <= MOST_BARE_READS


def test_fit_real_table(benchmark, folder):
    """Columns in different units, with weights, missing cells and an identifier to keep."""
    points, output, truths = folder / "shops.parquet", folder / "labels.parquet", []
    schema = pa.schema({"id": pa.int64()} | dict.fromkeys(["x", "y", "revenue"], pa.float64()))
    with pa.parquet.ParquetWriter(points, schema) as writer:
        for seed in range(count_blocks("parquet")):
            (X, y), rng = (
                make_paper_shapes(BLOCK_ROWS, random_state=seed),
                np.random.default_rng(seed),
            )
            is_missing = rng.random(BLOCK_ROWS) < 0.01
            truths.append(np.where(is_missing, -1, y).astype(np.int8))
            ids, revenues = (
                seed * BLOCK_ROWS + np.arange(BLOCK_ROWS),
                rng.lognormal(size=BLOCK_ROWS),
            )
            columns = [ids, 1000 * X[:, 0], pa.array(X[:, 1], mask=is_missing), revenues]
            writer.write_table(pa.table(columns, schema=schema))

    flags = "--exclude id --scale standard --missing skip --weights revenue --keep id"
    facts = run_fit(benchmark, points, output, "-k", N_CLUSTERS, *flags.split())
    written = pa.parquet.read_table(output)
    facts["rows"], facts["ari"] = len(written), float(score(truths, written["label"].to_numpy()))
    show("real table", facts)

    assert np.array_equal(written["id"], np.arange(len(truths) * BLOCK_ROWS))
    assert facts["ari"] >= LEAST_ARI
    assert facts.get("megabytes", 0) <= MOST_MEGABYTES


def test_fit_vectors(benchmark, folder):
    """Embeddings in one row group, as PyArrow writes them by default."""
    points, labels = folder / "vectors.parquet", folder / "labels.npy"
    rng, n_rows = np.random.default_rng(0), round(N_VECTORS * SCALE)
    X = rng.standard_normal((n_rows, VECTOR_LENGTH), np.float32)
    for topic in range(N_TOPICS):
        X[topic::N_TOPICS] += rng.standard_normal(VECTOR_LENGTH, np.float32)
    vectors = pa.FixedSizeListArray.from_arrays(X.ravel(), VECTOR_LENGTH)
    pa.parquet.write_table(pa.table({"embedding": vectors}), points)

    facts = run_fit(benchmark, points, labels, "-k", N_TOPICS, "--metric", "cosine")
    model = CURE(N_TOPICS, metric="cosine")
    facts["array_seconds"] = min(timeit.repeat(lambda: model.fit(X), number=1, repeat=ROUNDS))
    show("vectors", facts)

    assert np.array_equal(np.load(labels), model.labels_)
    assert facts.get("megabytes", 0) <= MOST_MEGABYTES_FOR_VECTORS
    if SCALE >= 1 and benchmark.stats:
        assert facts["seconds"] <= 2 * facts["bare_process_seconds"] + facts["array_seconds"]
