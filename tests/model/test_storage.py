import io
import json
import pickle
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from cure import CURE
from cure.datasets import make_paper_shapes
from cure.model.storage import FORMAT_VERSION
from cure.space.metrics import METRICS

X = make_paper_shapes(3000)[0] / 2
DAMAGED = "model.npz is damaged, or is not a CURE model"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.fixture
def saved(path):
    model = CURE(2, sample_size=12, mark_outliers=True).fit(pd.DataFrame(X, columns=["x", "y"]))
    model.save(path)
    return model


def read_arrays(path):
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def assert_same_model(loaded, model):
    assert vars(loaded).keys() == vars(model).keys() - {"labels_"}
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.linkage_, model.linkage_, strict=True)
    assert_array_equal(loaded.outlier_phase_, model.outlier_phase_, strict=True)
    np.testing.assert_equal(loaded.exemplar_indices_, model.exemplar_indices_)
    rows = model.representatives_
    assert_array_equal(loaded.predict_proba(rows), model.predict_proba(rows))
    for name in vars(loaded):
        if name.endswith("_"):
            assert_array_equal(getattr(loaded, name), getattr(model, name), name, strict=True)


@pytest.mark.parametrize("mark_outliers", [False, True])
@pytest.mark.parametrize("metric", METRICS)
def test_round_trip(path, metric, mark_outliers):
    p = 3.5 if metric == "minkowski" else 2
    model = CURE(5, metric=metric, p=p, sample_size=300, mark_outliers=mark_outliers).fit(X)
    model.save(path)
    assert_same_model(CURE.load(path), model)
    assert_array_equal(CURE.load(str(path)).predict(X), model.labels_, strict=True)


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_clusters": None, "distance_threshold": np.inf, "sample_size": 0.1},
        {"metric": "minkowski", "p": np.inf, "sample_size": None, "min_cluster_size": 0.01},
        {"n_clusters": np.int8(3), "shrink": Fraction(1, 4), "prune_size": np.int64(1)},
        {"n_partitions": 2, "partition_threshold": 0.5, "n_jobs": None, "random_state": 2**100},
    ],
)
def test_parameters_come_back(path, parameters):
    model = CURE(**parameters).fit(X[:300])
    model.save(path)
    assert_same_model(CURE.load(path), model)


@pytest.mark.parametrize("mark_outliers", [False, True])
@pytest.mark.parametrize(
    "rows",
    [X[:1], X[:1] * 0, X[:50] * 1e-310, X[:50] * 1e308, X[:50, :1]],
    ids=["one row", "zeros", "tiny", "huge", "one column"],
)
def test_extreme_models_come_back(path, rows, mark_outliers):
    model = CURE(min(len(rows), 3), mark_outliers=mark_outliers).fit(rows)
    model.save(path)
    assert_same_model(CURE.load(path), model)
    assert_array_equal(CURE.load(path).predict(rows), model.labels_)


def test_the_seed_that_was_drawn_repeats_the_fit(path):
    model = CURE(5, sample_size=100, random_state=np.random.default_rng(1)).fit(X)
    model.save(path)
    assert_array_equal(clone(CURE.load(path)).fit(X).sample_indices_, model.sample_indices_)


def test_column_names_are_kept_and_matched(path):
    frame = pd.DataFrame(X, columns=["größe", 'a "b"\n'])
    model = CURE(5, sample_size=100).fit(frame)
    model.save(path)
    assert_same_model(CURE.load(path), model)
    assert_array_equal(CURE.load(path).predict(frame.iloc[:, ::-1]), model.labels_)


def test_a_loaded_model_saves_the_same_arrays(saved, path):
    CURE.load(path).save(again := path.with_name("no extension"))
    np.testing.assert_equal(read_arrays(again), read_arrays(path))


def test_the_file_holds_no_labels(path):
    CURE(5, sample_size=100).fit(np.tile(X, (30, 1))).save(path)
    assert sum(array.nbytes for array in read_arrays(path).values()) < 20_000


def test_an_unfitted_model_is_not_saved(path):
    with pytest.raises(NotFittedError):
        CURE().save(path)
    assert not path.exists()


def test_a_failed_save_leaves_the_earlier_file(saved, path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left")

    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="No space left"):
        CURE(3).fit(X[:50]).save(path)
    assert list(path.parent.iterdir()) == [path]
    assert_same_model(CURE.load(path), saved)


def test_a_missing_file_is_not_called_damaged(path):
    with pytest.raises(FileNotFoundError):
        CURE.load(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    np.savez(path, format_version=FORMAT_VERSION + 1)
    with pytest.raises(ValueError, match=f"model format {FORMAT_VERSION + 1}.* Upgrade"):
        CURE.load(path)


@pytest.mark.usefixtures("saved")
def test_a_truncated_file_is_refused(path):
    content = path.read_bytes()
    for length in [*range(0, len(content), 23), len(content) - 1]:
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match=DAMAGED):
            CURE.load(path)


def test_a_flipped_bit_is_refused_or_harmless(saved, path, rng):
    content, messages = path.read_bytes(), []
    for position in range(0, len(content), 3):
        damaged = bytearray(content)
        damaged[position] ^= 1 << int(rng.integers(8))
        path.write_bytes(damaged)
        try:
            loaded = CURE.load(path)
        except ValueError as error:
            messages.append(str(error))
        else:
            assert_same_model(loaded, saved)
    assert len(messages) > len(content) / 6
    assert all(DAMAGED in message for message in messages)


@pytest.mark.usefixtures("saved")
def test_every_array_is_checked(path):
    arrays = read_arrays(path)
    for name, array in arrays.items():
        others = {other: arrays[other] for other in arrays.keys() - {name}}
        wrong = [
            np.stack([array, array]),
            array[None][:0],
            np.full(array.shape, np.nan),
            np.array("text"),
        ]
        for replacement in [{}, *({name: value} for value in wrong)]:
            np.savez(path, **others, **replacement)
            with pytest.raises(ValueError, match=DAMAGED):
                CURE.load(path)


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("format_version", lambda version: version * 0),
        ("scale", lambda scale: scale * 0),
        ("points", lambda points: points[:, :1]),
        ("points", lambda points: points * 2.0**100),
        ("point_labels", lambda labels: labels[1:]),
        ("point_labels", lambda labels: labels + 1),
        ("point_labels", lambda labels: labels - 1),
        ("reaches", lambda reaches: reaches[1:]),
        ("prototype_labels", lambda labels: labels * 0),
        ("prototype_points", lambda points: points[:, :1]),
        ("prototype_softening", lambda softening: softening * 0),
        ("sample_phases", lambda phases: phases + 3),
        ("sample_indices", lambda indices: -indices),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(path, name, change):
    arrays = read_arrays(path)
    np.savez(path, **arrays | {name: change(arrays[name])})
    with pytest.raises(ValueError, match=DAMAGED):
        CURE.load(path)


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize(
    "change",
    [
        {"feature_names": ["x"]},
        {"feature_names": "xy"},
        {"feature_names": [1, 2]},
        {"shrink": "much"},
        {"prune_size": -1},
        {"min_cluster_size": None},
        {"parameters": {}},
        {"parameters": {"metric": "unknown"}},
        {"parameters": {"unknown": 1}},
    ],
    ids=str,
)
def test_wrong_facts_are_refused(path, change):
    arrays = read_arrays(path)
    np.savez(path, **arrays | {"facts": json.dumps(json.loads(str(arrays["facts"])) | change)})
    with pytest.raises(ValueError, match=DAMAGED):
        CURE.load(path)


def npy_header(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<i8", "fortran_order": False, "shape": shape}
    )
    return header.getvalue()


@pytest.mark.parametrize(
    "content",
    [b"1", npy_header((2**55,)), npy_header((2**70,)), npy_header(()).replace(b"}", b" ")],
    ids=["no header", "huge shape", "impossible shape", "broken header"],
)
def test_a_member_that_is_no_array_is_refused(path, content):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("format_version.npy", content)
    with pytest.raises(ValueError, match=DAMAGED):
        CURE.load(path)


class LeavesAMark:
    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return Path.touch, (self.mark,)


@pytest.mark.usefixtures("saved")
def test_nothing_is_unpickled(path):
    mark = path.with_name("unpickled")
    np.savez(path, **read_arrays(path) | {"facts": np.array(LeavesAMark(mark))})
    for content in (path.read_bytes(), pickle.dumps(LeavesAMark(mark))):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=DAMAGED):
            CURE.load(path)
    assert not mark.exists()


@pytest.mark.parametrize(
    "name",
    [
        "format-1-outliers",
        "format-1-haversine",
        "format-1-minkowski",
        "format-2-scaled",
        "format-2-threshold",
        "format-3-paper",
    ],
)
def test_a_released_format_opens_whole(name):
    """These files are never regenerated: they stand for the models that users have saved."""
    fixture = Path(__file__).parent / "saved" / name
    expected = json.loads(fixture.with_suffix(".json").read_text())
    model = CURE.load(fixture.with_suffix(".npz"))
    assert model.get_params().items() >= expected["parameters"].items()
    assert model.predict(expected["rows"]).tolist() == expected["labels"]
    for attribute, value in expected["attributes"].items():
        found = np.asarray(getattr(model, attribute))
        if found.dtype == float:
            assert_allclose(found, value, rtol=1e-12)  # Projecting calls the platform's libm.
        else:
            assert found.tolist() == value


@pytest.mark.parametrize("name", ["format-1-outliers", "format-1-haversine"])
def test_an_old_model_saves_again_and_says_that_it_has_no_tree(name, path):
    old = CURE.load(Path(__file__).parent / "saved" / f"{name}.npz")
    assert (old.scale, old.missing) == (None, "error")
    old.save(path)
    assert_array_equal(CURE.load(path).predict(X), old.predict(X))
    with pytest.raises(AttributeError, match="earlier release, with no tree"):
        _ = CURE.load(path).linkage_


@pytest.mark.parametrize("shrink", ["auto", 0.3])
def test_a_threshold_that_rejects_rows_comes_back(path, shrink):
    model = CURE(distance_threshold=0.03, shrink=shrink, mark_outliers=True).fit(X[:1000])
    model.save(path)
    assert_same_model(CURE.load(path), model)
    assert_array_equal(CURE.load(path).predict(X), model.predict(X))
    assert_array_equal(CURE.load(path).score_samples(X), model.score_samples(X))


def test_editing_the_attributes_does_not_change_what_is_saved(path, saved):
    before = read_arrays(path)
    for name in (
        "cluster_centers_",
        "sample_indices_",
        "representatives_",
        "representative_labels_",
    ):
        getattr(saved, name)[:] = 0
    saved.save(path)
    for name, array in read_arrays(path).items():
        assert_array_equal(array, before[name])


@pytest.mark.parametrize("name", ["format-1-outliers", "format-2-scaled", "format-2-threshold"])
def test_an_old_model_says_what_it_lacks_even_when_saved_again(name, path):
    CURE.load(Path(__file__).parent / "saved" / f"{name}.npz").save(path)
    old = CURE.load(path)
    with pytest.raises(ValueError, match=r"earlier release, with no probabilities.* Fit it again"):
        old.predict_proba(old.cluster_centers_)
    for attribute in ("exemplar_indices_", "outlier_phase_"):
        with pytest.raises(AttributeError, match="earlier release"):
            getattr(old, attribute)
    assert old.describe(old.representatives_)["rows"].all()


def test_format_3_keeps_its_probabilities_exemplars_and_phases():
    fixture = Path(__file__).parent / "saved" / "format-3-paper"
    expected = json.loads(fixture.with_suffix(".json").read_text())
    model = CURE.load(fixture.with_suffix(".npz"))
    assert_allclose(model.predict_proba(expected["rows"]), expected["probabilities"], rtol=1e-12)
    assert [rows.tolist() for rows in model.exemplar_indices_] == expected["exemplars"]
