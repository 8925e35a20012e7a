"""Methods from outside are found, and run, only when the user names them."""

import importlib
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from giveway import InputError, Spec, load_world, read_run, resume, run, started
from giveway.methods.registry import method_class

WORLD = load_world("tunnel-to-goal")
LEAVES_A_MARK = "open('loaded', 'w').close()"


def interrupt(spec, out):
    with started(spec, out=out) as running:
        running.advance(137)
        running.save()


def test_the_manuals_method_learns_resumes_and_starts_another_run(giveway):
    spec = Spec(WORLD, "wary.py", evaluate=10, settings={"alpha": 0.2})
    whole = run(spec).summary
    assert whole["conflicts"] == whole["unfinished"] == 0 < whole["augmented_states"]
    interrupt(spec, "a.run")
    _, text, _ = giveway("run", "--resume", "a.run", "--method", "./wary.py", "--json")
    assert json.loads(text)["tables_crc"] == whole["tables_crc"]
    later = Spec(WORLD, "./wary.py", start=read_run("a.run"), episodes=0, evaluate=1)
    assert later.settings == {"alpha": 0.2}
    assert run(later).summary["tables_crc"] == whole["tables_crc"]


def test_every_form_of_name_finds_the_same_method(variant, monkeypatch, tmp_path):
    Path("site/lab").mkdir(parents=True)
    Path("site/lab-1.dist-info").mkdir()
    Path("site/lab-1.dist-info/METADATA").write_text("Name: lab\nVersion: 1\n")
    Path("site/lab-1.dist-info/entry_points.txt").write_text("[giveway.methods]\nown = lab.own\n")
    file = variant("site/lab/own.py", "    def findings(self, tables): return {'mine': 7}")
    monkeypatch.syspath_prepend(tmp_path / "site")
    expected = run(Spec(WORLD, "independent", episodes=5)).summary["tables_crc"]
    for method in file, f"{file}:Own", "lab.own", "lab.own:Own", "own", method_class("own"):
        summary = run(Spec(WORLD, method, episodes=5)).summary
        assert (summary["mine"], summary["tables_crc"]) == (7, expected)
    tuned = replace(WORLD, settings={"own": {"alpha": 0.5}})
    assert run(Spec(tuned, "own", episodes=5)).summary["tables_crc"] != expected


@pytest.mark.parametrize("name", ["marks.py", "marks", "marks:Own"])
def test_a_run_file_loads_no_code(name, variant, giveway, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    variant("marks.py", top=LEAVES_A_MARK)
    interrupt(Spec(WORLD, "independent"), "a.run")
    with closing(sqlite3.connect("a.run")) as database, database:
        update = "UPDATE facts SET json = json_set(json, '$.method', ?) WHERE name = 'options'"
        database.execute(update, [name])
    for command in (
        "run --resume a.run",
        "run tunnel-to-goal --from a.run",
        "compare tunnel-to-goal --from a.run",
    ):
        code, _, error = giveway(*command.split())
        assert code == 2
        assert f"method {name}, and a run file cannot load code" in error
    with pytest.raises(InputError, match="name it yourself"):
        run(replace(read_run("a.run").spec, seed=1))
    assert giveway("run", WORLD.name, "--from", "a.run", "--method", "independent")[0] == 0
    assert not Path("loaded").exists()
    assert giveway("run", WORLD.name, "--from", "a.run", "--method", name)[0] == 0
    assert Path("loaded").exists()


@pytest.mark.long
def test_another_process_shows_a_run_without_loading_its_method(variant):
    run(Spec(WORLD, variant("marks.py", top=LEAVES_A_MARK), episodes=5), out="a.run")
    Path("loaded").unlink()
    for command in "report a.run --out a.html", "export a.run --out a.csv", "run --resume a.run":
        subprocess.run([sys.executable, "-m", "giveway", *command.split()], check=True)
    assert "marks.py" in Path("a.html").read_text(encoding="utf-8")
    assert not Path("loaded").exists()


def test_numpys_numbers_can_be_reported(variant, giveway):
    body = "    def findings(self, _=0): return {'n': np.arange(3).sum()}\n    knowledge = findings"
    options = "--method", variant("own.py", body, "import numpy as np"), "--json", "--out", "a.run"
    assert json.loads(giveway("run", WORLD.name, *options)[1])["n"] == 3
    assert read_run("a.run").knowledge == {"n": 3}


def test_a_run_does_not_resume_after_an_edit_of_an_imported_module(variant):
    Path("beside.py").write_text("VALUE = 1")
    interrupt(Spec(WORLD, variant("own.py", top="import beside"), episodes=20), "a.run")
    Path("beside.py").write_text("VALUE = 22")
    importlib.reload(sys.modules["beside"])
    with pytest.raises(InputError, match=r"another version of own\.py"):
        resume("a.run", method="own.py")


def test_a_run_resumes_only_with_the_code_that_began_it(variant):
    interrupt(Spec(WORLD, variant("own.py"), episodes=20), "a.run")
    with pytest.raises(InputError, match=r"other code: own\.py"):
        resume("a.run", method="independent")
    with pytest.raises(InputError, match=r"another version of own\.py"):
        resume("a.run", method=variant("own.py", "    options = 0"))
    assert resume("a.run", method=variant("moved.py")).summary["episodes"] == 20


@pytest.mark.parametrize(
    ("body", "top", "code", "message"),
    [
        ("    def f(:", "", 2, "own.py, line 4: SyntaxError"),
        ("    pass", "import nowhere", 2, "own.py, line 2: ModuleNotFoundError"),
        ("    def initial_tables(self, _):\n        1 / 0", "", 2, "own.py, line 5: ZeroDivision"),
        ("    def findings(self, _):\n        return {}['x']", "", 1, "own.py, line 5: KeyError"),
        ("    def knowledge(self): return {'a': {1}}", "", 1, "own.py, line 3: using this method"),
        ("    pass\nclass Own: pass", "", 2, "is no method"),
        (
            "    pass\nclass Own(Method): pass",
            "from giveway.methods.base import Method",
            2,
            "Own lacks initial_tables, kernels, settings_class",
        ),
    ],
)
def test_a_fault_is_named_with_its_line(body, top, code, message, variant, giveway):
    method = variant("own.py", body, top)
    found, _, error = giveway("run", WORLD.name, "--method", method, "--out", "a.run")
    assert found == code
    assert message in error


@pytest.mark.long
@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("robot.is_sad", "15: KeyError: 'is_sad'"),
        ("state.sad", "15: Numba cannot compile this. Unknown attribute 'sad' of type State. "),
        ("is_listed(state)", "15: Numba cannot compile this. The arguments of is_listed do not"),
        ("is_sad(robot)", "11: Numba cannot compile this. NameError: name 'is_sad'"),
    ],
)
def test_a_kernel_that_does_not_compile_is_named_with_its_line(wrong, message):
    Path("wary.py").write_text(Path("wary.py").read_text().replace("robot.is_vetoed", wrong))
    with pytest.raises(InputError, match=f"^wary.py, line {message}") as refusal:
        run(Spec(WORLD, "wary.py"))
    assert len(str(refusal.value)) < 300


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("wary", "no such method. Did you mean wary.py?"),
        ("json.nothing", "no such method"),
        ("", "no such method"),
        ("a b", "no such method"),
        ("gone.py", "No such file"),
        ("json", "it defines no METHOD"),
        ("wary.py:Weary", "it defines no Weary"),
    ],
)
def test_a_wrong_name_is_explained(name, message, giveway):
    code, _, error = giveway("run", WORLD.name, "--method", name)
    assert code == 2
    assert message in error
