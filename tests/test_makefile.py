import subprocess
from pathlib import Path

import pytest
from support import python

import bayeskit as bk

ROOT = Path(__file__).parents[1]


def make(*words):
    """Run a target with `printf` in the place of Python, to see the arguments that it gets."""
    command = ["make", "-s", "-C", ROOT, "-o", ".venv/has-base", "RUN=printf '%s\\n'", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.mark.parametrize("name", [*bk.models().index, "rates", "bayes-theorem", "empirical-bayes"])
def test_each_model_and_example_has_a_target(name):
    assert make(name) == ["-m", "bayeskit.examples", name]


def test_a_file_name_stays_text():
    name = "my é $(error run) $HOME `id`; 'a' \"b\" *.csv"
    assert make("schools", f"DATA={name}")[3:] == [f"--data={name}"]


def test_the_toolchain_is_set_up_before_the_scientific_packages_are_there():
    absent = "numpy pandas scipy psutil cmdstanpy lark".split()
    code = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    finished = python(code + "from bayeskit.cli import main; main(['setup'])")
    assert finished.stdout.startswith("Ready"), finished.stderr
