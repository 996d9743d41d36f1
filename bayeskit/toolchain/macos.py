"""Apple's SDK, which conda-forge's Clang needs and may not ship."""

import os
import subprocess
from pathlib import Path

NO_SDK = "macOS's SDK is missing. Run `xcode-select --install` to get Apple's command line tools."


def sdk() -> str | None:
    """Its folder, found as activating a conda environment would find it."""
    for name in ("SDKROOT", "CONDA_BUILD_SYSROOT"):
        if (chosen := os.environ.get(name)) and Path(chosen).is_dir():
            return chosen
    try:
        found = subprocess.run(
            ["xcrun", "--show-sdk-path"], capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return found.stdout.strip() or None
