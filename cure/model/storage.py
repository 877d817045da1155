"""The model file: a compressed .npz of plain arrays, with no pickle. docs/reference.md lists them.

Every release must open the files of every earlier one. A new parameter needs only an entry in
`_BEFORE_THEY_EXISTED`. To change the layout, raise FORMAT_VERSION, read older files as they were
written, and add a fixture to tests/model/saved.
"""

import io
import json
import math
import os
from dataclasses import fields
from typing import Any, BinaryIO
from zipfile import ZipFile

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
_MAX = float(np.finfo(float).max)
_Shape = tuple[int | None, ...]  # None allows any length but 0.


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
            archive = _Archive(file)
            version = int(archive.array("format_version", np.int64, (), low=1))
            if version <= FORMAT_VERSION:
                return _read_model(archive, version)
        except MemoryError:
            raise
        except Exception as error:  # On damaged bytes, zipfile and NumPy raise a dozen kinds.
            raise ValueError(f"{path} is damaged, or is not a CURE model: {error}") from error
    raise ValueError(
        f"{path} has model format {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade cure-clustering."
    )


class _Archive(ZipFile):
    """The core trusts its buffers, so every shape and range is checked as it is read."""

    listed: list[str]  # The arrays that the file says it has.

    def unpack(self, name: str) -> NDArray[Any]:
        """Unlike numpy.load, verify the checksum first, and trust no size that a header gives."""
        member = io.BytesIO(self.read(f"{name}.npy"))
        npy.read_magic(member)
        shape, is_fortran, dtype = npy.read_array_header_1_0(member)
        return np.frombuffer(member.read(), dtype).reshape(shape, order="F" if is_fortran else "C")

    def array(
        self, name: str, dtype: type, shape: _Shape, low: float = -_MAX, high: float = _MAX
    ) -> NDArray[Any]:
        array: NDArray[Any] = self.unpack(name).astype(dtype, order="C", casting="safe")
        fits = all(a in (None, b) for a, b in zip(shape, array.shape, strict=False))
        if array.ndim != len(shape) or not array.size or not fits:
            raise ValueError(f"{name} has the wrong shape")
        if not low <= array.min() <= array.max() <= high:
            raise ValueError(f"{name} has a value out of range")
        return array

    def optional(self, name: str, *checks: Any, default: Any = None) -> Any:
        return self.array(name, *checks) if name in self.listed else default


def _read_model(archive: _Archive, version: int) -> Model:
    facts = json.loads(archive.unpack("facts").item())
    if version == 1:
        facts |= {"suggested_n_clusters": [], "arrays": []}
    archive.listed, names = facts["arrays"], facts["feature_names"]
    parameters = _BEFORE_THEY_EXISTED | facts["parameters"]
    if set(parameters) != {field.name for field in fields(Parameters)}:
        raise ValueError("it has the wrong parameters")
    # Labelling needs neither, and format 1 allowed values that a fit now refuses.
    unchecked = dict.fromkeys(["distance_threshold", "partition_threshold"])
    settings = check_parameters(Parameters(**parameters | unchecked))
    centers = archive.array("centers", np.float64, (None, None))
    indices = archive.array("sample_indices", np.int64, (None,), low=0)
    is_list_of_text = isinstance(names, list) and all(isinstance(name, str) for name in names)
    if names is not None and not (is_list_of_text and len(names) == centers.shape[1]):
        raise ValueError("feature_names does not name each column")
    predictor = _read_predictor(archive, settings, *centers.shape)
    return Model(
        predictor=predictor,
        parameters=parameters,
        feature_names=names and tuple(names),
        centers=centers,
        sample_indices=indices,
        sample=_read_summary(archive, len(indices), *centers.shape),
        typical=_read_prototypes(archive, predictor),
        suggested_n_clusters=tuple(check_integer("k", k, 1) for k in facts["suggested_n_clusters"]),
        shrink=check_number("shrink", facts["shrink"], 0, 1),
        prune_size=check_integer("prune_size", facts["prune_size"], 0),
        min_cluster_size=check_integer("min_cluster_size", facts["min_cluster_size"], 1),
    )


def _read_predictor(archive: _Archive, settings: Settings, k: int, n_features: int) -> Predictor:
    read, tiny = archive.array, math.ulp(0)
    divisors = read("divisors", np.float64, (n_features,), tiny) if settings.standardizes else None
    transform = Transform(settings.metric, float(read("scale", np.float64, (), tiny)), divisors)
    shape = None, settings.metric.embed(np.ones((1, n_features))).shape[1]
    points = read("points", np.float64, shape, -MAX_COORDINATE, MAX_COORDINATE)
    reaches = archive.optional("point_reaches", np.float64, (len(points),), 0)
    labels = read("point_labels", np.int32, (len(points),), 0 if reaches is None else -1, k - 1)
    n_added = archive.optional("n_added_points", np.int64, (), 0, len(points) - 1, default=0)
    scorer = None
    if settings.mark_outliers and reaches is None:
        anchors = read("dense_points", np.float64, shape, -MAX_COORDINATE, MAX_COORDINATE)
        zeros = np.zeros(len(anchors))
        own_scores = archive.optional("own_scores", np.float64, zeros.shape, -1, 0, default=zeros)
        anchor_reaches = read("reaches", np.float64, zeros.shape, 0).clip(tiny)
        scorer = OutlierScorer(transform, anchors, anchor_reaches, own_scores)
    labeler = Labeler(transform, points, labels, reaches, int(n_added))
    return Predictor(labeler, scorer, settings.missing == "skip")


def _read_prototypes(archive: _Archive, predictor: Predictor) -> Prototypes | None:
    if "prototype_points" not in archive.listed:
        return None
    read, k, shape = archive.array, predictor.n_clusters, (None, predictor.labeler.points.shape[1])
    points = read("prototype_points", np.float64, shape, -MAX_COORDINATE, MAX_COORDINATE)
    labels = read("prototype_labels", np.int32, (len(points),), 0, k - 1)
    if len(np.unique(labels)) < k:
        raise ValueError("a cluster has no prototype")
    return Prototypes(
        points,
        labels,
        softening=float(read("prototype_softening", np.float64, (), math.ulp(0))),
        n_squarings=int(read("prototype_n_squarings", np.int64, (), 1, MOST_SQUARINGS)),
        exemplars=read("prototype_exemplars", np.int64, (k, N_EXEMPLARS), -1),
    )


def _read_summary(archive: _Archive, n_rows: int, k: int, n_features: int) -> SampleSummary | None:
    if "sample_labels" not in archive.listed:
        return None
    linkage = check_linkage_matrix(archive.unpack("sample_linkage"))
    if len(linkage) != n_rows - 1:
        raise ValueError("sample_linkage has the wrong shape")
    return SampleSummary(
        linkage=linkage,
        labels=archive.array("sample_labels", np.int32, (n_rows,), -1, k - 1),
        deviations=archive.array("sample_deviations", np.float64, (n_features,), 0),
        phases=archive.optional("sample_phases", np.int32, (n_rows,), 0, 2),
    )
