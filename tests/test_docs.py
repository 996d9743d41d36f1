"""Every sample in the README and the manual runs, page by page, in an empty folder."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

import bayeskit as bk
from bayeskit.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning")  # most samples fix no seed
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_samples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").symlink_to(ROOT / "docs")  # for the simulated table
    text, namespace = page.read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        elif language == "stan":  # its first line is a comment with the file's name
            Path(block.split()[1]).write_text(block)
        elif language == "sh":
            for line in block.replace("\\\n", "").splitlines():
                program, *words = shlex.split(line, comments=True)
                if program == "bayeskit":
                    assert main(words) == 0, line
                elif program == "make":  # CI and tests/examples run the targets themselves
                    subprocess.run(["make", "-n", "-C", ROOT, *words], check=True)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_the_reference_names_all_that_is_public():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    public = [*bk.__all__, *(name for name in vars(bk.Fit) if name[0] != "_")]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", text)] == []


def test_the_reading_order_of_one_fit_is_short():
    text = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    files = re.findall(r"`([\w/]+\.py)`", text.split("## One call of `fit`")[1].split("\n## ")[0])
    code = "".join((ROOT / "bayeskit" / name).read_text(encoding="utf-8") for name in files)
    lines = re.sub(r'(?s)""".*?"""', "", code).splitlines()
    assert 1000 < sum(line.strip()[:1] not in ("", "#") for line in lines) < 2500
