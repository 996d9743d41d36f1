import time

import pytest

import bayeskit as bk

CODE = "data { int N; }\nparameters { real mu; }\nmodel { mu ~ normal(0, 1.5e0); }\n"


def test_hash_ignores_comments_layout_and_encoding_marks(tmp_path):
    edited = "\ufeff// Ölfus\r\n" + CODE.replace("; }", ";/* a\n b */\n}").replace(", ", ",")
    (tmp_path / "a.stan").write_bytes(edited.encode() + b"// caf\xe9")
    assert bk.Model(tmp_path / "a.stan").hash == bk.Model(code=CODE).hash


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1.5", "1.6"),
        ('print("a // b");', 'print("a // c");'),
        ("a <= b", "a < = b"),
        ("a b", "ab"),
        ("1e3", "1 e3"),
    ],
)
def test_hash_follows_meaning(one, other):
    assert bk.Model(code=one).hash != bk.Model(code=other).hash


def test_includes_at_any_depth_are_inlined_hashed_and_located(tmp_path):
    folder = tmp_path / "a, $b; 'é'"
    (folder / "sub").mkdir(parents=True)
    (folder / "m.stan").write_text('// #include absent.stan\ndata {\n#include "sub/one.stan"\n}')
    (folder / "sub/one.stan").write_text("int N; // no newline\n#include <two.stan>")
    (folder / "sub/two.stan").write_text("\nreal y; // end")
    model = bk.Model(folder / "m.stan")
    assert model.data == {"N": "int", "y": "real"}
    assert bk.Model(code=model.code).hash == model.hash
    source = model.program.written
    assert source.places[source.tokens.index("y")] == (str(folder / "sub/two.stan"), 2)
    (folder / "sub/two.stan").write_text("int y;")
    assert bk.Model(folder / "m.stan").hash != model.hash


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"m": "\n#include m.stan"}, "line 2: includes are nested more than 20 deep"),
        ({"m": "#include gone.stan"}, "cannot find the included file gone.stan"),
        ({"m": "model {\n/* open"}, "line 2: this comment is never closed"),
        ({"m": "(" * 50_000}, "nested more than 100 deep"),
        ({"m": "a " * 2_000_000}, "longer than 1,000,000 characters"),
        (
            {"m": "#include 0.stan", "15": ""}
            | {str(n): f"#include {n + 1}.stan\n" * 9 for n in range(15)},
            "more than 1,000 includes",
        ),
    ],
)
def test_refusals_are_quick(tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / f"{name}.stan").write_text(text)
    start = time.process_time()
    with pytest.raises(bk.ModelError, match=message):
        bk.Model(tmp_path / "m.stan")
    assert time.process_time() - start < 30  # they would take hours, not seconds, if unbounded


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("school", "Did you mean 'schools'"),
        ("gone.stan", "Cannot read gone.stan"),
        (CODE, r"Model\(code="),
        (3, "give one"),
    ],
)
def test_unknown_models(name, message):
    with pytest.raises(bk.ModelError, match=message):
        bk.Model(name)
