"""The model file: a compressed .npz of plain arrays, with no pickle. docs/reference.md lists them.

Every release must open the files of every earlier one. A new parameter needs only an entry in
`_BEFORE_THEY_EXISTED`. To change the layout, raise FORMAT_VERSION, read older files as they were
written, and add a fixture to tests/model/saved.
"""

import io
import json
import math
import os
import zlib
from dataclasses import fields
from functools import partial
from tokenize import TokenError
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from cure.model.fitted import Model, SampleSummary
from cure.model.labeling import Labeler
from cure.model.outlier_scores import OutlierScorer
from cure.model.predictor import Predictor
from cure.model.prototypes import MOST_SQUARINGS, N_EXEMPLARS, Prototypes
from cure.settings import Parameters, Settings, check_parameters
from cure.space.transform import MAX_COORDINATE, Transform
from cure.support.atomic import replacing
from cure.support.types import Names
from cure.support.validation import check_integer, check_number
from cure.tree.linkage_matrix import check_linkage_matrix

FORMAT_VERSION = 3

_FACTS = (
    "parameters",
    "feature_names",
    "suggested_n_clusters",
    "shrink",
    "prune_size",
    "min_cluster_size",
)
# A file that lacks a parameter is older than it, and gets the value that meant the old behaviour.
_BEFORE_THEY_EXISTED = {"scale": None, "missing": "error"}
_SIGNS_OF_DAMAGE = (
    BadZipFile,
    SyntaxError,
    TokenError,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    with replacing(path) as file:
        write_model(model, file)


def write_model(model: Model, file: BinaryIO) -> None:
    labeler, scorer = model.predictor.labeler, model.predictor.scorer
    arrays: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "scale": model.transform.factor,
        "divisors": model.transform.divisors,
        "points": labeler.points,
        "point_labels": labeler.labels,
        "point_reaches": labeler.reaches,
        "n_added_points": labeler.n_added,
        "centers": model.centers,
        "sample_indices": model.sample_indices,
    }
    if scorer:
        arrays |= {"dense_points": scorer.anchors, "reaches": scorer.reaches}
        arrays |= {"own_scores": scorer.own_scores}
    for prefix, part in ("sample", model.sample), ("prototype", model.typical and model.prototypes):
        if part:
            arrays |= {f"{prefix}_{each.name}": getattr(part, each.name) for each in fields(part)}
    arrays = {name: array for name, array in arrays.items() if array is not None}
    # The list shows which optional arrays the file had, should damage hide one.
    facts = {name: getattr(model, name) for name in _FACTS} | {"arrays": list(arrays)}
    np.savez_compressed(file, facts=json.dumps(facts, sort_keys=True), **arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    with open(path, "rb") as file:
        try:
            archive = ZipFile(file)
            version = int(_read(archive, "format_version", np.int64, (), low=1))
            if version <= FORMAT_VERSION:
                return _read_model(archive, version)
        except _SIGNS_OF_DAMAGE as error:
            raise ValueError(f"{path} is damaged, or is not a CURE model: {error}") from error
    raise ValueError(
        f"{path} has model format {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade cure-clustering."
    )


def _read_model(archive: ZipFile, version: int) -> Model:
    """The core trusts its buffers, so every shape and range is checked here."""
    facts = json.loads(_unpack(archive, "facts").item())
    if version == 1:
        facts |= {"suggested_n_clusters": [], "arrays": []}
    parameters = _BEFORE_THEY_EXISTED | facts["parameters"]
    if set(parameters) != {field.name for field in fields(Parameters)}:
        raise ValueError("it has the wrong parameters")
    # Labelling needs neither, and format 1 allowed values that a fit now refuses.
    unchecked = dict.fromkeys(["distance_threshold", "partition_threshold"])
    settings = check_parameters(Parameters(**parameters | unchecked))
    centers = _read(archive, "centers", np.float64, (None, None))
    indices = _read(archive, "sample_indices", np.int64, (None,), low=0)
    names = facts["arrays"]
    predictor = _read_predictor(archive, names, settings, *centers.shape)
    return Model(
        predictor=predictor,
        parameters=parameters,
        feature_names=_check_names(facts["feature_names"], centers.shape[1]),
        centers=centers,
        sample_indices=indices,
        sample=_read_summary(archive, names, len(indices), *centers.shape),
        typical=_read_prototypes(archive, predictor) if "prototype_points" in names else None,
        suggested_n_clusters=tuple(check_integer("k", k, 1) for k in facts["suggested_n_clusters"]),
        shrink=check_number("shrink", facts["shrink"], 0, 1),
        prune_size=check_integer("prune_size", facts["prune_size"], 0),
        min_cluster_size=check_integer("min_cluster_size", facts["min_cluster_size"], 1),
    )


def _read_predictor(
    archive: ZipFile, names: list[str], settings: Settings, n_clusters: int, n_features: int
) -> Predictor:
    read, tiny = partial(_read, archive), math.ulp(0)
    divisors = read("divisors", np.float64, (n_features,), tiny) if settings.standardizes else None
    transform = Transform(settings.metric, float(read("scale", np.float64, (), tiny)), divisors)
    shape = None, settings.metric.embed(np.ones((1, n_features))).shape[1]
    points = read("points", np.float64, shape, -MAX_COORDINATE, MAX_COORDINATE)
    reaches = scorer = None
    if "point_reaches" in names:
        reaches = read("point_reaches", np.float64, (len(points),), 0)
    lowest = 0 if reaches is None else -1
    labels = read("point_labels", np.int32, (len(points),), lowest, n_clusters - 1)
    if settings.mark_outliers and reaches is None:
        anchors = read("dense_points", np.float64, shape, -MAX_COORDINATE, MAX_COORDINATE)
        own_scores = np.zeros(len(anchors))
        if "own_scores" in names:
            own_scores = read("own_scores", np.float64, (len(anchors),), -1, 0)
        anchor_reaches = read("reaches", np.float64, (len(anchors),), 0).clip(tiny)
        scorer = OutlierScorer(transform, anchors, anchor_reaches, own_scores)
    n_added = 0
    if "n_added_points" in names:
        n_added = int(read("n_added_points", np.int64, (), 0, len(points) - 1))
    labeler = Labeler(transform, points, labels, reaches, n_added)
    return Predictor(labeler, scorer, settings.missing == "skip")


def _read_prototypes(archive: ZipFile, predictor: Predictor) -> Prototypes:
    read, n_clusters = partial(_read, archive), predictor.n_clusters
    shape = None, predictor.labeler.points.shape[1]
    points = read("prototype_points", np.float64, shape, -MAX_COORDINATE, MAX_COORDINATE)
    labels = read("prototype_labels", np.int32, (len(points),), 0, n_clusters - 1)
    if len(np.unique(labels)) < n_clusters:
        raise ValueError("a cluster has no prototype")
    return Prototypes(
        points,
        labels,
        softening=float(read("prototype_softening", np.float64, (), math.ulp(0))),
        n_squarings=int(read("prototype_n_squarings", np.int64, (), 1, MOST_SQUARINGS)),
        exemplars=read("prototype_exemplars", np.int64, (n_clusters, N_EXEMPLARS), -1),
    )


def _read_summary(
    archive: ZipFile, names: list[str], n_rows: int, n_clusters: int, n_features: int
) -> SampleSummary | None:
    if "sample_labels" not in names:
        return None
    phases = None
    if "sample_phases" in names:
        phases = _read(archive, "sample_phases", np.int32, (n_rows,), 0, 2)
    linkage = check_linkage_matrix(_unpack(archive, "sample_linkage"))
    if len(linkage) != n_rows - 1:
        raise ValueError("sample_linkage has the wrong shape")
    return SampleSummary(
        linkage=linkage,
        labels=_read(archive, "sample_labels", np.int32, (n_rows,), -1, n_clusters - 1),
        sizes=_read(archive, "sample_sizes", np.float64, (n_clusters,), 0),
        deviations=_read(archive, "sample_deviations", np.float64, (n_features,), 0),
        phases=phases,
    )


def _check_names(names: object, n_features: int) -> Names | None:
    if names is None:
        return None
    if not isinstance(names, list) or list(map(type, names)) != [str] * n_features:
        raise ValueError("feature_names does not name each column")
    return tuple(names)


def _unpack(archive: ZipFile, name: str) -> NDArray[Any]:
    """Unlike numpy.load, verify the checksum first, and allocate nothing on a header's word."""
    member = io.BytesIO(archive.read(f"{name}.npy"))
    npy.read_magic(member)
    shape, is_fortran, dtype = npy.read_array_header_1_0(member)
    return np.frombuffer(member.read(), dtype).reshape(shape, order="F" if is_fortran else "C")


def _read(
    archive: ZipFile,
    name: str,
    dtype: type,
    shape: tuple[int | None, ...],
    low: float = -np.finfo(float).max,
    high: float = np.finfo(float).max,
) -> NDArray[Any]:
    """Read a non-empty array. None in `shape` allows any length."""
    array: NDArray[Any] = _unpack(archive, name).astype(dtype, order="C", casting="safe")
    lengths = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or not array.size or any(a not in (None, b) for a, b in lengths):
        raise ValueError(f"{name} has the wrong shape")
    if not low <= array.min() <= array.max() <= high:
        raise ValueError(f"{name} has a value out of range")
    return array
