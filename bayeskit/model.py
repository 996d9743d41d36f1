"""A Stan program, bundled or the user's own."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from bayeskit.bundled.entries import ENTRIES, FOLDER, entry_of
from bayeskit.data.check import StanData, check_data
from bayeskit.data.files import with_tables_chosen
from bayeskit.data.inputs import Data
from bayeskit.errors import DataError, ModelError, listing, suggestion
from bayeskit.language.program import CHECKS_SWITCH, PRIOR_SWITCH, Program
from bayeskit.language.source import parse_source, read_source
from bayeskit.progress import Progress
from bayeskit.toolchain import build
from bayeskit.toolchain.discovery import candidates, find_toolchain
from bayeskit.tuning.opening import build_both

_accepted: set[str] = set()  # the digests of the programs that stanc has passed


class Model:
    """A Stan program. Making one reads the text and needs no toolchain.

    Parameters
    ----------
    name_or_path
        The name of a bundled model, or the path of a `.stan` file.
    code
        The program's text, in place of a file. Its includes are found in the working directory.

    Attributes
    ----------
    name, code, hash, version
        `code` has its includes inlined. `hash` ignores comments and layout. `version` is what a
        comment `// version: ...` says, if there is one.
    data
        Each variable of the data block, with its declared type.

    Raises
    ------
    ModelError
        If the program, or a file that it includes, cannot be found or is past the limits.

    Examples
    --------
    >>> bk.Model("rate").data["k"]
    'int<lower=0, upper=n>'
    """

    def __init__(
        self, name_or_path: str | os.PathLike[str] | None = None, *, code: str | None = None
    ) -> None:
        if code is not None and name_or_path is None:
            self.program = Program(parse_source(code, "<code>", folder=Path.cwd()))
        elif code is None and isinstance(name_or_path, str) and name_or_path in ENTRIES:
            self.program = _bundled_program(name_or_path)
        elif code is None and isinstance(name_or_path, str | os.PathLike):
            path = _path_of(name_or_path)
            self.program = Program(read_source(path), path.stem)
        else:
            raise ModelError("A model is a bundled name, a path, or code=...: give one of them.")

    @classmethod
    def _of(cls, program: Program) -> Self:
        model = cls.__new__(cls)
        model.program = program
        return model

    @property
    def name(self) -> str:
        return self.program.name

    @property
    def code(self) -> str:
        return self.program.written.code

    @property
    def hash(self) -> str:
        return self.program.written.digest

    @property
    def version(self) -> str | None:
        return self.program.version

    @property
    def data(self) -> dict[str, str]:
        return {name: variable.type_text for name, variable in self.program.data.items()}

    def check(self, data: Any = None) -> StanData:
        """Map data onto the data block and check them, without compiling.

        Parameters
        ----------
        data
            As for `fit`.

        Returns
        -------
        StanData
            The `values` that Stan would read and the `labels` of each size. Printed, it says where
            each variable came from.

        Raises
        ------
        DataError, ModelError
            With every fault of the data, or the first of the program.

        Examples
        --------
        >>> bk.Model("schools").check({"y": [1, 2, 3], "sigma": [1, 1, 2]}).values["n"]
        array(3)
        """
        self._check_types()
        return self._map(data)

    def _map(self, data: Any) -> StanData:
        """As `check`, for a program that is about to be compiled, and so needs no stanc yet."""
        entry = entry_of(self.program)
        chosen = with_tables_chosen(Data(data), self.program)
        try:
            return check_data(self.program, entry.reshape(chosen), entry.defaults)
        except DataError:
            self._check_types()  # or a typo in the program would pose as a fault in the data
            raise

    def _check_types(self) -> None:
        """Without a toolchain, install one only for a program that is surely at fault."""
        program = self.program
        if program.bundled or program.source.digest in _accepted:
            return
        if program.facts.has_undeclared_names or any(not own.problem() for own in candidates()):
            build.check_types(find_toolchain(Progress(None)), program.source)
            _accepted.add(program.source.digest)

    def compile(self, *, progress: bool | None = None) -> Path:
        """Compile now, unless the cache has the program. `fit` does this when it must.

        Parameters
        ----------
        progress
            False for silence.

        Returns
        -------
        pathlib.Path
            The executable, in the cache.

        Raises
        ------
        ModelError, ToolchainError
            If Stan refuses the program, or no toolchain can be found or installed.

        Examples
        --------
        >>> bk.Model("rate").compile().is_file()
        True
        """
        report = Progress(progress)
        build_both(self.program, report)
        with build.executable(find_toolchain(report), self.program, report) as path:
            return path

    def statements(self) -> pd.DataFrame:
        """Say what each statement that adds to the log density is taken for.

        Returns
        -------
        pandas.DataFrame
            Its `line`, its `role` and its `code`. The role is "likelihood", "prior", "population"
            for a prior that rests on other parameters, "constant", or "unclear".

        Examples
        --------
        >>> bk.Model("rate").statements()["role"].tolist()
        ['prior', 'likelihood']
        """
        from bayeskit.workflow.explanation import statements

        return statements(self.program)

    def companion(self, kind: Literal["checks", "prior", "folds"] = "checks") -> str:
        """The Stan program that is derived from this one, and runs a step of the workflow.

        Parameters
        ----------
        kind
            "checks" scores, replicates and predicts. "prior" has no likelihood. "folds" leaves out
            some observations, where they cannot be taken out of the data.

        Returns
        -------
        str

        Examples
        --------
        >>> "binomial_rng" in bk.Model("rate").companion()
        True
        """
        from bayeskit.workflow.explanation import companion_code

        return companion_code(self.program, kind)

    def __repr__(self) -> str:
        return f"<bayeskit.Model {self.name}: data {listing(self.data, 20) or 'none'}>"


ModelLike = Model | str | os.PathLike[str]


def as_model(model: ModelLike) -> Model:
    return model if isinstance(model, Model) else Model(model)


@cache
def _bundled_program(name: str) -> Program:
    return Program(read_source(FOLDER / f"{name}.stan"), name, bundled=True)


def _path_of(name: str | os.PathLike[str]) -> Path:
    if isinstance(name, str) and re.search(r"\{.*\}", name, re.DOTALL) and name[-5:] != ".stan":
        raise ModelError("That looks like Stan code. Pass it as bayeskit.Model(code=...).")
    path = Path(name).expanduser()
    if path.suffix or os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a long name
        return path
    raise ModelError(
        f"There is no bundled model or file called {str(name)!r}.{suggestion(name, ENTRIES)} "
        f"The bundled models are {listing(ENTRIES, 50)}."
    )


def models() -> pd.DataFrame:
    """List the bundled models.

    Returns
    -------
    pandas.DataFrame
        A row for each: its `version`, what it is `about`, the `data` that it needs, and the
        `optional` data, such as priors, that have defaults.

    Examples
    --------
    >>> bk.models().loc["rate", "data"]
    'n, k'
    """
    rows = {}
    for name, entry in ENTRIES.items():
        model = Model(name)
        program = model.program
        unlisted = {PRIOR_SWITCH, CHECKS_SWITCH, *program.sizes, *program.prediction_inputs}
        rows[name] = {
            "version": model.version,
            "about": model.code.partition("\n")[0].strip("/ :."),
            "data": ", ".join(n for n in program.data if n not in unlisted | entry.defaults.keys()),
            "optional": ", ".join(name for name in entry.defaults if name not in unlisted),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def example_data(name: str) -> dict[str, Any]:
    """The data of a bundled model's worked example, with that example's priors.

    Those of `regression`, `line` and the grouped models are simulated, and the waiting times are
    a stand-in with the published count and mean.

    Parameters
    ----------
    name
        A bundled model's name, as `models()` lists them.

    Returns
    -------
    dict
        Numbers and lists by variable, ready for `fit`.

    Examples
    --------
    >>> len(bk.example_data("schools")["y"])
    8
    """
    if name not in ENTRIES:
        raise ModelError(f"There is no bundled model {name!r}.{suggestion(name, ENTRIES)}")
    return {key: np.asarray(value).tolist() for key, value in ENTRIES[name].example().items()}
