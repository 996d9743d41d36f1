"""The cache's decisions, with a stand-in for the compiler."""

import errno
import fcntl
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import bayeskit as bk
from bayeskit.toolchain import cache


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("BAYESKIT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


class Compiler:
    def __init__(self):
        self.calls = 0

    def __call__(self, scratch, entry):
        self.calls += 1
        (entry / "model").write_bytes(b"x" * 500_000)
        time.sleep(0.05)
        (entry / "model").write_bytes(b"x" * 1_000_000)
        (entry / "model").chmod(0o700)

    def fetch(self, key="a"):
        with cache.use(key, key, self) as folder:
            assert (folder / "model").read_bytes() == b"x" * 1_000_000
            return folder


def test_eight_threads_cause_one_build(home):
    compiler = Compiler()
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(compiler.fetch, "a" * 8))) == 1
    assert compiler.calls == 1
    assert (home / "builds").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "model").write_bytes(b"x" * 999_999 + b"y"),
        lambda folder: (folder / "model").unlink(),
        lambda folder: (folder / "model").chmod(0o600),
        lambda folder: (folder / "manifest.json").write_text("[1"),
    ],
)
def test_a_damaged_entry_heals(damage):
    compiler = Compiler()
    damage(compiler.fetch())
    compiler.fetch()
    assert compiler.calls == 2


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt, KeyboardInterrupt), (OSError(28, "No space left"), bk.ToolchainError)],
)
def test_a_failed_build_publishes_nothing(home, failure, raised):
    def fail(scratch, entry):
        (entry / "model").touch()
        raise failure

    with pytest.raises(raised), cache.use("a", "a", fail):
        pass
    assert not any(path.is_dir() for path in (home / "builds").iterdir())
    Compiler().fetch()


def test_the_bound_evicts_the_least_recently_used_but_nothing_in_use(monkeypatch):
    monkeypatch.setenv("BAYESKIT_CACHE_MB", "4")
    compiler = Compiler()
    with cache.use("busy", "busy", compiler):
        for key in "abac":
            compiler.fetch(key)
        assert [entry.title for entry in cache.entries()] == ["c", "a", "busy"]
        cache.trim(0)
        assert [entry.title for entry in cache.entries()] == ["busy"]


def test_an_unwritable_home_is_explained(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("BAYESKIT_HOME", str(tmp_path / "file" / "home"))
    with pytest.raises(bk.ToolchainError, match=r"Cannot write to .* set BAYESKIT_HOME"):
        Compiler().fetch()


def test_another_users_cache_is_not_trusted(monkeypatch):
    Compiler().fetch()
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    with pytest.raises(bk.ToolchainError, match="belongs to another user"):
        Compiler().fetch()


def test_locks_suit_nfs(monkeypatch):
    flock = fcntl.flock

    def as_on_nfs(file, mode):
        access = fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE
        if mode & {os.O_WRONLY: fcntl.LOCK_SH, os.O_RDONLY: fcntl.LOCK_EX}.get(access, 0):
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(file, mode)

    monkeypatch.setattr(fcntl, "flock", as_on_nfs)
    folder = Compiler().fetch()
    cache.trim(0)
    assert not folder.exists()


def test_a_file_system_without_locks_is_explained(monkeypatch):
    def refuse(file, mode):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(bk.ToolchainError, match=r"cannot lock files\. Set BAYESKIT_HOME"):
        Compiler().fetch()
