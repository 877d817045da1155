"""The model file: a compressed .npz of plain arrays, with no pickle. docs/reference.md lists them.

Every release must open the files of every earlier one. To change the layout, raise
FORMAT_VERSION, migrate older files in `load_model`, and add a fixture to tests/model/saved.
"""

import io
import json
import math
import os
import zlib
from dataclasses import fields
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from cure.model.fitted import Model
from cure.model.labeling import Labeler
from cure.model.predictor import Predictor
from cure.settings import Parameters, check_parameters
from cure.space.transform import MAX_COORDINATE, Transform
from cure.support.atomic import replacing
from cure.support.types import Names
from cure.support.validation import check_integer, check_number

FORMAT_VERSION = 1

_FACTS = ("parameters", "feature_names", "shrink", "prune_size", "min_cluster_size")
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
    arrays: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "facts": json.dumps({name: getattr(model, name) for name in _FACTS}),
        "scale": model.predictor.labeler.transform.factor,
        "points": model.predictor.labeler.points,
        "point_labels": model.predictor.labeler.labels,
        "centers": model.centers,
        "sample_indices": model.sample_indices,
    }
    if model.predictor.territory:
        arrays |= {
            "dense_points": model.predictor.territory.points,
            "reaches": model.predictor.territory.reaches,
        }
    with replacing(path) as file:
        np.savez_compressed(file, **arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    with open(path, "rb") as file:
        try:
            archive = ZipFile(file)
            version = int(_read(archive, "format_version", np.int64, (), low=1))
            if version <= FORMAT_VERSION:
                return _read_model(archive)
        except _SIGNS_OF_DAMAGE as error:
            raise ValueError(f"{path} is damaged, or is not a CURE model: {error}") from error
    raise ValueError(
        f"{path} has model format {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade cure-clustering."
    )


def _read_model(archive: ZipFile) -> Model:
    """The core trusts its buffers, so every shape and range is checked here."""
    facts = json.loads(_unpack(archive, "facts").item())
    parameters = _BEFORE_THEY_EXISTED | facts["parameters"]
    if set(parameters) != {field.name for field in fields(Parameters)}:
        raise ValueError("it has the wrong parameters")
    settings = check_parameters(Parameters(**parameters))
    centers = _read(archive, "centers", np.float64, (None, None))
    n_clusters, n_features = centers.shape
    width = settings.metric.embed(np.ones((1, n_features))).shape[1]
    scale = float(_read(archive, "scale", np.float64, (), low=math.ulp(0)))

    def read_points(name: str) -> NDArray[np.float64]:
        return _read(archive, name, np.float64, (None, width), -MAX_COORDINATE, MAX_COORDINATE)

    points = read_points("points")
    labels = _read(archive, "point_labels", np.int32, (len(points),), 0, n_clusters - 1)
    territory = None
    if settings.mark_outliers:
        dense = read_points("dense_points")
        reaches = _read(archive, "reaches", np.float64, (len(dense),), low=0)
        territory = Labeler(
            Transform(settings.metric, scale), dense, np.zeros(len(dense), np.int32), reaches
        )
    return Model(
        predictor=Predictor(
            Labeler(Transform(settings.metric, scale), points, labels),
            territory,
            settings.missing == "skip",
        ),
        centers=centers,
        sample_indices=_read(archive, "sample_indices", np.int64, (None,), low=0),
        parameters=settings.parameters,
        feature_names=_check_names(facts["feature_names"], n_features),
        shrink=check_number("shrink", facts["shrink"], 0, 1),
        prune_size=check_integer("prune_size", facts["prune_size"], 0),
        min_cluster_size=check_integer("min_cluster_size", facts["min_cluster_size"], 1),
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
