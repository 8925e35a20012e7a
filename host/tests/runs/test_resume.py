"""An interrupted run, resumed, ends exactly as the unbroken one does."""

import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest

import giveway
from giveway import InputError, Spec, load_world, read_run, resume, resumed, started
from giveway.methods import METHODS
from giveway.worlds.load import restore_world

SAME_WHEREVER = ("tables_crc", "steps", "total_conflicts", "agent_steps", "augmented_states")

ROUTES = '''
map = """
.....
.#.#.
.....
"""
[[robots]]
start = [0, 0]
route = [[4, 2], [0, 0]]
[[robots]]
start = [4, 2]
route = [[0, 2], [4, 0]]
[[robots]]
start = [2, 1]
route = [[2, 0], [2, 2]]
'''


def assert_same(path, unbroken):
    run = read_run(path)
    assert run.status == "finished"
    assert [run.summary[key] for key in SAME_WHEREVER] == [
        unbroken.summary[key] for key in SAME_WHEREVER
    ]
    assert run.episodes.tolist() == unbroken.episodes.tolist()
    assert run.edits == unbroken.edits


def unbroken(spec, folder):
    giveway.run(spec, out=folder / "unbroken.run")
    return read_run(folder / "unbroken.run")


def run_with_interruptions(spec, path, ticks, parts=3):
    """Each part runs on beyond its checkpoint, so the file holds more than can be kept."""
    for part in range(parts):
        with resumed(path) if part else started(spec, out=path) as run:
            run.advance(ticks)
            run.save()
            run.advance(ticks // 2)
            assert not run.simulation.is_finished
    resume(path)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_goes_on_from_mid_episode(method, tmp_path):
    spec = Spec(load_world("tunnel-to-goal"), method, episodes=300, evaluate=5, slip=0.05, seed=3)
    run_with_interruptions(spec, tmp_path / "broken.run", 333)
    assert_same(tmp_path / "broken.run", unbroken(spec, tmp_path))


@pytest.mark.parametrize(
    "spec",
    [
        Spec(load_world("cit"), "pcq", plan=False, episodes=60),
        Spec(load_world("cmu"), "pcq-ni", episodes=6),
        Spec(load_world("tunnel-to-goal-3"), "pcq", order=(2, 0, 1), episodes=12),
        Spec(restore_world(ROUTES, "routes"), "pcq", episodes=2, max_ticks=80, slip=0.1),
    ],
    ids=["learning on the floor", "finding walls", "guessing the order", "routes"],
)
def test_pcq_goes_on_with_its_plans_and_findings(spec, tmp_path):
    run_with_interruptions(spec, tmp_path / "broken.run", 11, parts=8)
    assert_same(tmp_path / "broken.run", unbroken(spec, tmp_path))


def test_the_run_that_it_started_from_is_not_needed_again(tmp_path):
    spec = Spec(load_world("isr"), "cq", episodes=200)
    giveway.run(spec, out=tmp_path / "first.run")
    spec = replace(spec, start=read_run(tmp_path / "first.run"), seed=1)
    with started(spec, out=tmp_path / "broken.run") as run:
        run.advance(50)  # Too soon for a checkpoint.
    whole = unbroken(spec, tmp_path)
    (tmp_path / "first.run").unlink()
    resume(tmp_path / "broken.run")
    assert_same(tmp_path / "broken.run", whole)


def test_a_run_moves_from_the_twin_to_boards(tmp_path):
    spec = Spec(load_world("tunnel-to-goal"), "cq", episodes=12)
    with started(spec, out=tmp_path / "broken.run") as run:
        run.advance(137)
        run.save()
    assert resume(tmp_path / "broken.run", "emulated").summary["on"] == "emulated"
    assert_same(tmp_path / "broken.run", unbroken(spec, tmp_path))


def test_a_run_that_is_still_going_is_not_resumed(tmp_path):
    with started(Spec(load_world("isr"), "cq"), out=tmp_path / "live.run"):
        refusal = command("--resume", tmp_path / "live.run")
    assert refusal.returncode == 2
    assert "still going" in refusal.stderr


def test_a_damaged_checkpoint_is_refused_and_the_tables_still_open(tmp_path):
    path = tmp_path / "broken.run"
    with started(Spec(load_world("isr"), "cq"), out=path) as run:
        run.advance(500)
        run.save()
    with closing(sqlite3.connect(path)) as database, database:
        [(archive,)] = database.execute("SELECT archive FROM checkpoint")
        middle = len(archive) // 2
        damaged = archive[:middle] + bytes(40) + archive[middle + 40 :]
        database.execute("UPDATE checkpoint SET archive = ?", [damaged])
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"checkpoint is damaged.*from its tables"):
        resume(path)
    assert path.read_bytes() == before
    assert len(read_run(path).tables) == 2


def arguments(*given):
    return [sys.executable, "-m", "giveway", "run", *map(str, given), "--json"]


def command(*given, **options):
    return subprocess.run(arguments(*given), capture_output=True, text=True, **options)


def test_options_that_would_change_the_result_are_refused(tmp_path):
    refusal = command("--resume", tmp_path / "any.run", "--seed", "0")
    assert refusal.returncode == 2
    assert "--seed: a resumed run keeps its own" in refusal.stderr


def test_a_full_disk_leaves_a_file_that_resumes(tmp_path):
    def with_a_small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    spec = Spec(load_world("isr"), "cq", episodes=20_000)
    whole, path = unbroken(spec, tmp_path), tmp_path / "full.run"
    given = "isr", "--method", "cq", "--episodes", 20_000, "--out", path
    failure = command(*given, preexec_fn=with_a_small_disk)
    assert failure.returncode == 1
    assert f"Continue with: giveway run --resume {path}" in failure.stderr
    assert "Traceback" not in failure.stderr
    assert read_run(path).status == "unfinished"
    resume(path)
    assert_same(path, whole)


def killed_again_and_again(path, given, kills, chance):
    """Return how many kills met a run that was not over."""
    for kill in range(kills):
        earlier = path.exists() and path.stat().st_mtime_ns
        host = subprocess.Popen(
            arguments(*(("--resume", path) if earlier else (*given, "--out", path))),
            stdout=subprocess.DEVNULL,
        )
        while host.poll() is None and (path.exists() and path.stat().st_mtime_ns) == earlier:
            time.sleep(0.005)
        try:
            assert host.wait(chance.uniform(0, 2.5)) == 0
            return kill
        except subprocess.TimeoutExpired:
            host.kill()
            host.wait()
    return kills


@pytest.mark.parametrize("kills", [3, pytest.param(100, marks=pytest.mark.long)])
def test_a_host_that_is_killed_at_random_moments(kills, tmp_path):
    chance = random.Random(kills)
    cases = [
        ("cq", "isr", 40, "emulated", 1000),
        ("fcq", "bottleneck", 3000, "twin", 50_000),
        ("pcq-ni", "cmu", 40, "twin", 400),
        ("cq-ni", "tunnel-to-goal-3", 100_000, "twin", 1_000_000),
    ]
    while kills:
        method, world, episodes, on, pace = cases[0]
        seed, cases = chance.randrange(1000), cases[1:] + cases[:1]
        folder = tmp_path / f"{kills}-{seed}"
        folder.mkdir()
        whole = unbroken(Spec(load_world(world), method, episodes=episodes, seed=seed), folder)
        given = (world, "--method", method, "--episodes", episodes, "--seed", seed, "--on", on)
        path = folder / "killed.run"
        kills -= killed_again_and_again(path, (*given, "--pace", pace), min(kills, 5), chance)
        summary = json.loads(command("--resume", path, check=True).stdout)
        assert summary["tables_crc"] == whole.summary["tables_crc"]
        assert_same(path, whole)


@pytest.mark.long
def test_a_monitored_run_without_a_file_outlives_its_failure(tmp_path):
    (tmp_path / "tires.py").write_text(
        "import os\nleft = [0] * 5\ndef METHOD(seen):\n"
        "    os.path.exists('rested') or left.pop()\n    return dict.fromkeys(seen, 4)\n"
    )
    environment = os.environ | {"BROWSER": "echo %s", "XDG_DATA_HOME": str(tmp_path / "data")}
    where = {"cwd": tmp_path, "env": environment}
    given = "isr --method tires.py --episodes 1 --max-ticks 9 --monitor --pace 1000"
    failure = command(*given.split(), **where)
    assert failure.returncode == 1
    [kept] = (tmp_path / "data/giveway").glob("*.run")
    assert f"Continue with: giveway run --resume {kept} --method tires.py" in failure.stderr
    (tmp_path / "rested").touch()
    command("--resume", kept, "--method", "tires.py", check=True, **where)
