import os
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import python

import bayeskit as bk
from bayeskit.processes import Scratch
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


@pytest.mark.slow
def test_a_users_cmdstan_is_used_and_left_untouched(tmp_path):
    cmdstan = find_toolchain(Progress(False)).cmdstan

    def stamps():
        return {path: path.lstat().st_mtime_ns for path in cmdstan.rglob("*")}

    before = stamps()
    env = os.environ | {"CMDSTAN": str(cmdstan), "BAYESKIT_HOME": str(tmp_path)}
    run = python("import bayeskit as bk; print(bk.fit('rate', {'k': 1, 'n': 2}))", env=env)
    assert "theta" in run.stdout, run.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"builds", "programs"}
    assert stamps() == before
    shutil.rmtree(tmp_path / "builds")


@pytest.fixture
def empty_server():
    """Has no files, and as a proxy reaches nothing. Yields its address and the paths asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_CONNECT = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def set_up(home, proxy):
    env = {"HOME": str(home), "BAYESKIT_HOME": str(home), "HTTPS_PROXY": proxy}
    return python("from bayeskit.cli import main; raise SystemExit(main(['setup']))", env=env)


def test_without_a_network_the_error_points_at_cmdstan(tmp_path, empty_server):
    run = set_up(tmp_path, proxy=empty_server[0])
    assert run.returncode == 1
    assert "set the environment variable CMDSTAN" in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("file", "setting"),
    [
        (".condarc", "channel_alias: URL/mirror"),
        (".conda/condarc", "channel_alias: URL/no\ncustom_channels:\n  conda-forge: URL/mirror/"),
        (".config/conda/condarc.d/a.yml", "channels: [defaults, URL/mirror/conda-forge/]"),
        (".mambarc", "mirrored_channels:\n  conda-forge: [URL/mirror/conda-forge]"),
        (
            ".pixi/config.toml",
            '[mirrors]\n"https://conda.anaconda.org/conda-forge" = ["URL/mirror/conda-forge"]',
        ),
    ],
)
def test_only_the_users_mirror_is_asked(tmp_path, empty_server, file, setting):
    address, asked = empty_server
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(setting.replace("URL", address))
    set_up(tmp_path, proxy=address)
    assert asked
    assert all(path.startswith("/mirror/conda-forge/") for path in asked), asked


@pytest.mark.parametrize(
    ("version", "takes_colour"), [("2.37.0", False), ("2.38.0", True), ("2.39.0", True)]
)
def test_stanc_gets_only_the_options_that_it_knows(stand_in, version, takes_colour):
    (stand_in / "makefile").write_text(f"CMDSTAN_VERSION := {version}")
    assert ("--color=never" in Toolchain(stand_in, "CMDSTAN").stanc_command) == takes_colour


def test_samplers_built_with_fast_math_from_make_local_are_not_used(stand_in):
    makefile = "CMDSTAN_MAIN_O = src/cmdstan/main.o\ninclude make/local\n"
    (stand_in / "makefile").write_text(makefile)
    make = Path(find_toolchain(Progress(False)).which("make"))
    toolchain = Toolchain(stand_in, "CMDSTAN")
    toolchain.environment["PATH"] = str(make.parent)
    for flag, is_sound in (("-march=native", True), ("-ffinite-math-only", False)):
        (stand_in / "make/local").write_text(
            f"CXXFLAGS += {flag}\nSTANCFLAGS = --O --warn-pedantic"
        )
        with Scratch() as scratch:
            recipe = toolchain.recipe(scratch, threads=False)
        assert recipe.stanc == ["--warn-pedantic"]
        assert (flag in recipe.compile, flag in recipe.link) == (is_sound, is_sound)
        assert toolchain.has_sound_main(recipe) == is_sound


def test_on_macos_the_sdk_is_found_or_asked_for_before_any_download(
    stand_in, tmp_path_factory, monkeypatch
):
    conda = tmp_path_factory.mktemp("conda")
    shutil.copytree(stand_in, conda / "bin/cmdstan")
    (conda / "conda-meta").mkdir()
    for name in ("SDKROOT", "CONDA_BUILD_SYSROOT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(stand_in / "tools"))
    monkeypatch.setenv("BAYESKIT_HOME", str(conda / "home"))
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(install, "_download", lambda *_: pytest.fail("It began to download."))
    xcrun = stand_in / "tools/xcrun"
    xcrun.touch(0o755)
    xcrun.write_text("#!/bin/sh\nexit 1")
    assert "xcode-select --install" in Toolchain(conda / "bin/cmdstan", "conda").problem()
    with pytest.raises(bk.ToolchainError, match="xcode-select --install"):
        install.install(Progress(False), install.is_installed)
    xcrun.write_text('#!/bin/sh\n[ "$1" = --show-sdk-path ] && echo "/My SDKs/MacOSX.sdk"')
    toolchain = Toolchain(conda / "bin/cmdstan", "conda")
    assert (toolchain.problem(), toolchain.environment["SDKROOT"]) == (None, "/My SDKs/MacOSX.sdk")


def test_on_windows_a_saved_fit_loads_and_fitting_points_at_wsl():
    code = """import sys, subprocess, h5netcdf, psutil, xarray, bayeskit as bk
sys.modules["fcntl"] = None
print(bk.load(sys.argv[1]))
fit = bk.fit
sys.platform = "win32"
fit("rate", {"k": 1, "n": 2})"""
    run = python(code, Path(__file__).parents[1] / "saved/format2.nc")
    assert "theta[NA]" in run.stdout
    assert "ToolchainError: bayeskit cannot run Stan on native Windows" in run.stderr
    assert "WSL" in run.stderr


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
