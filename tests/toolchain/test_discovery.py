import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import python

from bayeskit.progress import Progress
from bayeskit.toolchain import install
from bayeskit.toolchain.discovery import Toolchain, find_toolchain


@pytest.fixture
def stand_in(tmp_path):
    """The outline of a built CmdStan."""
    for name in ("bin/stanc", "src/cmdstan/main.o", "make/local", "tools/g++", "tools/make"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch(0o755)
    (tmp_path / "make/local").write_text("CXX = g++\n")
    (tmp_path / "makefile").write_text("CMDSTAN_VERSION := 2.38.0\n")
    return tmp_path


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "makefile").unlink(), "no CmdStan in that folder"),
        (lambda folder: (folder / "makefile").write_text("CMDSTAN_VERSION := 2.9.0"), "Upgrade it"),
        (lambda folder: (folder / "bin/stanc").unlink(), "Run `make build`"),
        (lambda folder: (folder / "tools/make").unlink(), "make (make) is not on the PATH"),
        (lambda folder: (folder / "tools/g++").unlink(), "compiler (g++) is not on the PATH"),
    ],
)
def test_what_is_missing_is_named(stand_in, monkeypatch, spoil, message):
    monkeypatch.setenv("PATH", str(stand_in / "tools"))
    assert Toolchain(stand_in, "CMDSTAN").problem() is None
    spoil(stand_in)
    assert message in Toolchain(stand_in, "CMDSTAN").problem()


@pytest.mark.parametrize("changed", ["makefile", "make/local", "bin/stanc", "tools/g++"])
def test_a_changed_toolchain_has_a_new_identity(stand_in, monkeypatch, changed):
    monkeypatch.setenv("PATH", str(stand_in / "tools"))
    before = Toolchain(stand_in, "CMDSTAN").identity()
    (stand_in / changed).write_text("CMDSTAN_VERSION := 2.39.0")
    assert Toolchain(stand_in, "CMDSTAN").identity() != before


def test_a_users_cmdstan_is_used_and_left_untouched(tmp_path):
    cmdstan = find_toolchain(Progress(False)).cmdstan

    def stamps():
        return {path: path.lstat().st_mtime_ns for path in cmdstan.rglob("*")}

    before = stamps()
    env = os.environ | {"CMDSTAN": str(cmdstan), "BAYESKIT_HOME": str(tmp_path)}
    run = python("import bayeskit as bk; print(bk.fit('rate', {'k': 1, 'n': 2}))", env=env)
    assert "theta" in run.stdout, run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["builds"]
    assert stamps() == before
    shutil.rmtree(tmp_path / "builds")


def test_without_a_network_the_error_points_at_cmdstan(tmp_path):
    closed = "http://127.0.0.1:9"
    env = {"HOME": str(tmp_path), "BAYESKIT_HOME": str(tmp_path), "HTTPS_PROXY": closed}
    run = python("from bayeskit.cli import main; raise SystemExit(main(['setup']))", env=env)
    assert run.returncode == 1
    assert "set the environment variable CMDSTAN" in run.stderr
    assert "Traceback" not in run.stderr


def test_one_install_for_eight_and_none_left_half_done(tmp_path, monkeypatch):
    monkeypatch.setenv("BAYESKIT_HOME", str(tmp_path))
    downloads = []

    def download(folder, progress):
        install.prefix().mkdir()  # fails if an earlier attempt was not cleared away
        downloads.append(folder)
        time.sleep(0.05)
        if len(downloads) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(install, "_download", download)
    with pytest.raises(KeyboardInterrupt):
        install.install(Progress(False), install.is_installed)
    assert not install.is_installed()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: install.install(Progress(False), install.is_installed), range(8)))
    assert (len(downloads), install.is_installed()) == (2, True)


def test_the_process_that_installs_uses_the_installed_compiler(
    stand_in, tmp_path_factory, monkeypatch
):
    for name in ("BAYESKIT_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("home")))
    for name in ("CMDSTAN", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    (stand_in / "make/local").unlink()

    def download(folder, progress):
        shutil.copytree(stand_in, install.prefix() / "bin/cmdstan")
        (install.prefix() / "conda-meta").mkdir()
        for tool in ("make", "x-conda-y-clang++"):
            (install.prefix() / "bin" / tool).touch(0o755)

    monkeypatch.setattr(install, "_download", download)
    assert find_toolchain(Progress(False)).compiler == "x-conda-y-clang++"
