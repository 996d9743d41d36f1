"""`help()` on a public name gives its parameters, its result and an example that runs."""

import doctest
import inspect
import re
from dataclasses import fields, is_dataclass

import pytest

import bayeskit as bk


def public_members():
    """Each function, class and method by name. An error's docstring only says when it is raised."""
    for name in bk.__all__:
        member = getattr(bk, name)
        if inspect.isfunction(member):
            yield name, member
        elif not issubclass(member, Exception):
            yield name, member
            for own in vars(member):
                if not own.startswith("_") and inspect.isfunction(getattr(member, own)):
                    yield f"{name}.{own}", getattr(member, own)


PUBLIC = dict(public_members())
MADE_BY_USERS = {"Data", "JointTable", "Model"}  # the other classes are results
each_public_name = pytest.mark.parametrize("name", PUBLIC)


def section(member, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(member) or "", re.M | re.S)
    return found[1] if found else ""


def described(member, title):
    """The names that head the entries of a section."""
    headings = re.findall(r"^\S.*", section(member, title), re.M)
    return set(re.findall(r"\w+", " ".join(headings)))


@each_public_name
def test_help_gives_parameters_result_and_example(name):
    member = PUBLIC[name]
    assert ">>> " in section(member, "Examples")
    if inspect.isfunction(member) or name in MADE_BY_USERS:
        parameters = inspect.signature(member).parameters.keys() - {"self"}
        assert described(member, "Parameters") == parameters
    if inspect.isfunction(member) and member.__annotations__["return"] is not None:
        assert section(member, "Returns")
    if is_dataclass(member):
        attributes = {field.name for field in fields(member) if not field.name.startswith("_")}
        assert attributes <= set().union(*(described(own, "Attributes") for own in member.__mro__))


@pytest.mark.filterwarnings("ignore::bayeskit.SamplingWarning")  # most examples fix no seed
@each_public_name
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(PUBLIC[name])
    example = doctest.DocTestParser().get_doctest(text, {"bk": bk}, name, None, 0)
    outcome = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.failed == 0
    assert "+SKIP" not in text


def test_every_type_that_is_returned_is_exported():
    for name, member in PUBLIC.items():
        returned = getattr(member, "__annotations__", {}).get("return")
        if inspect.isclass(returned) and returned.__module__.startswith("bayeskit."):
            assert getattr(bk, returned.__name__) is returned, name
