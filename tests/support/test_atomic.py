import os
import stat

import pytest

from cure.support.atomic import check_writable, replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "a").write_bytes(b"earlier")
    return tmp_path / "a"


def write(path, then=lambda: None):
    with replacing(path) as file:
        file.write(b"new")
        file.flush()
        then()


def test_the_earlier_file_stays_until_the_end(earlier):
    seen = []
    write(earlier, lambda: seen.append(earlier.read_bytes()))
    assert (seen, earlier.read_bytes()) == ([b"earlier"], b"new")
    assert os.listdir(earlier.parent) == ["a"]


@pytest.mark.parametrize("name", ["a", "b"])
@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_no_trace(failure, name, earlier):
    def fail():
        raise failure

    with pytest.raises(failure):
        write(earlier.with_name(name), fail)
    assert earlier.read_bytes() == b"earlier"
    assert os.listdir(earlier.parent) == ["a"]


@posix_only
def test_links_and_permissions_are_kept(earlier):
    earlier.chmod(0o600)
    (link := earlier.with_name("link")).symlink_to(earlier)
    write(link)
    assert link.is_symlink()
    assert (earlier.read_bytes(), stat.S_IMODE(earlier.stat().st_mode)) == (b"new", 0o600)


def test_places_that_cannot_take_a_file(tmp_path):
    with pytest.raises(ValueError, match="not a regular file"):
        check_writable(tmp_path)
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        check_writable(tmp_path / "missing" / "a")


@pytest.mark.parametrize(("locked", "message"), [("a", "it is read-only"), ("", "folder is read")])
def test_what_is_read_only_is_not_replaced(locked, message, earlier, monkeypatch):
    # Real permissions would not stop root, who runs many containers.
    locked = (earlier.parent / locked).resolve()
    monkeypatch.setattr(os, "access", lambda path, mode: path != locked)
    with pytest.raises(PermissionError, match=message):
        write(earlier)
    assert earlier.read_bytes() == b"earlier"
