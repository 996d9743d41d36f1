"""A script: install conda packages into a folder, printing progress for `install.py`.

It has a process of its own because rattler cannot be interrupted, needs an event loop, which a
notebook already runs, and leaves threads behind. Downloads go to the working directory.
"""

import asyncio
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import rattler
import yaml
from rattler.install import InstallerReporter

_CHANNEL = "conda-forge"
# Where conda and mamba keep their settings. A later one overrides an earlier.
_CONDA_FOLDERS = (
    "/etc/conda",
    "/var/lib/conda",
    "$CONDA_ROOT",
    "$MAMBA_ROOT_PREFIX",
    "$XDG_CONFIG_HOME/conda",
    "~/.config/conda",
    "~/.conda",
    "~",
    "$CONDA_PREFIX",
)
_CONDA_FILES = (".condarc", "condarc", "condarc.d/*.y*ml", ".mambarc")


class _Reporter(InstallerReporter):
    def __init__(self, sizes: dict[str, int]) -> None:
        self._sizes = sizes
        self._by_operation: dict[int, int] = {}

    def on_link_start(self, operation: int, package_name: str) -> int:
        self._by_operation[operation] = self._sizes.get(package_name, 0)
        return operation

    def on_link_complete(self, index: int) -> None:
        os.write(1, f"done {self._by_operation[index]}\n".encode())  # whole lines from any thread


def _conda_settings() -> dict[str, Any]:
    folders = [Path(os.path.expandvars(folder)).expanduser() for folder in _CONDA_FOLDERS]
    if conda := os.environ.get("CONDA_EXE"):  # its root is not otherwise in the environment
        folders.insert(_CONDA_FOLDERS.index("$CONDA_ROOT"), Path(conda).parent.parent)
    files = [
        file for folder in folders for name in _CONDA_FILES for file in sorted(folder.glob(name))
    ]
    files += [Path(os.environ.get(name, "")).expanduser() for name in ("CONDARC", "MAMBARC")]
    settings: dict[str, Any] = {}
    for file in files:
        if file.is_file() and os.access(file, os.R_OK):
            with file.open("rb") as text:
                found = yaml.safe_load(text) or {}
            for key, value in found.items():
                settings[key] = _merged(settings.get(key), value)
    if alias := os.environ.get("CONDA_CHANNEL_ALIAS"):
        settings["channel_alias"] = alias
    return settings


def _merged(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | later
    if isinstance(earlier, list) and isinstance(later, list):
        return later + earlier
    return earlier if later is None else later


def _channel(settings: dict[str, Any]) -> str:
    """The address of the user's mirror of conda-forge, or else the channel's name."""

    def entry(key: str) -> Any:
        return (settings.get(key) or {}).get(_CHANNEL)

    if mirrors := entry("mirrored_channels") or entry("custom_multichannels"):
        return str(mirrors[0])
    for channel in map(str, settings.get("channels") or []):
        if channel.rstrip("/").endswith(f"/{_CHANNEL}"):
            return channel
    if server := entry("custom_channels") or settings.get("channel_alias"):
        return f"{server.rstrip('/').removesuffix(f'/{_CHANNEL}')}/{_CHANNEL}"
    return _CHANNEL


async def _install(prefix: str, packages: list[str]) -> None:
    config = rattler.Config.load_from_default_locations("pixi")  # and rattler's shared files
    client = rattler.Client.from_config(config)
    solve = partial(
        rattler.solve,
        [os.path.expandvars(_channel(_conda_settings()))],
        gateway=rattler.Gateway.from_config(config, Path("index").resolve(), client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = await solve(packages)
    # CmdStan pins glibc's headers at 2.17, where isnan is a call that slows gradients by a tenth.
    for cmdstan in [record for record in records if record.name.normalized == "cmdstan"]:
        unpinned = [need for need in cmdstan.depends if not need.startswith("sysroot")]
        records = [cmdstan, *await solve(unpinned + packages[1:])]
    sizes = {record.name.normalized: record.size or 0 for record in records}
    print("total", sum(sizes.values()), flush=True)
    await rattler.install(
        records,
        prefix,
        cache_dir=Path("packages").resolve(),
        client=client,
        show_progress=False,
        reporter=_Reporter(sizes),  # type: ignore[abstract]  # the other events are ignored
    )


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], sys.argv[2:]))
    except Exception as error:  # rattler's errors share no base class
        print("reason:", error, flush=True)
        os._exit(1)
    os._exit(0)  # rattler's threads can crash an orderly shutdown
