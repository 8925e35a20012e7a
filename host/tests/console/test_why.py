"""Explanations, overlays and curves, for every kind of learner."""

import numpy as np
import pytest
from playwright.sync_api import expect

from giveway import Spec, load_world, run
from giveway.console.evidence import evidence
from giveway.console.headless import running_console
from giveway.console.overlays import OVERLAYS, overlay
from giveway.console.source import Replay
from giveway.console.viewer import Viewer
from giveway.console.web.templates import TEMPLATES
from giveway.console.why import why
from giveway.engine.state import Episode
from giveway.methods.two_observe import threshold
from giveway.runs.curves import Curves, bound_line, bounds_of
from giveway.runs.interactions import contested_cells, find_interactions
from giveway.worlds import parse_world

CHANGING = """
map = '''
A...a
.###.
.....
'''
[[changes]]
episode = 10
close = [[2, 0]]
"""


def replayed(folder, world, method, episodes, **options):
    run(Spec(load_world(world), method, episodes=episodes, **options), out=folder / "a.run")
    return Replay(folder / "a.run")


@pytest.mark.parametrize(
    ("world", "method", "episodes", "words"),
    [
        ("tunnel-to-goal", "cq-ni", 900, "Two-sample t test"),
        ("tunnel-to-goal", "fcq", 900, "Friedman test"),
        ("tunnel-to-goal", "loc", 300, "the robot chose to look"),
        ("tunnel-to-goal", "2observe", 300, "it gave way at random"),
        ("tunnel-to-goal", "independent", 50, "It was exploring"),
        ("grid-game-2", "joint-state", 20, "The host chose for it"),
        ("pursuit", "scq", 50, "chose their moves together"),
    ],
)
def test_every_method_can_be_explained(tmp_path, world, method, episodes, words):
    source = replayed(tmp_path, world, method, episodes)
    viewer, pages = Viewer(source), []
    for episode in source.traced_episodes[-1], source.traced_episodes[1]:
        for tick in range(min(40, len(source.trajectory(episode).moves) + 1)):
            for viewer.robot in 0, 1:
                viewer.go(episode, tick)
                pages.append(TEMPLATES.render("why", why=why(viewer, viewer.snapshot)))
    viewer.go(source.traced_episodes[-1])
    for viewer.cell in set(source.run.tables[1].entry_cells.tolist()):
        pages.append(TEMPLATES.render("why", why=why(viewer, viewer.snapshot)))
    assert words in "".join(pages)
    assert "nan" not in "".join(pages)
    for viewer.overlay in OVERLAYS[1:]:
        assert overlay(viewer, viewer.snapshot)[1]
    find_interactions(viewer.snapshot.trajectory, source.spec)


def test_a_random_or_tied_move_is_not_called_giving_way(tmp_path, visit):
    source = replayed(tmp_path, "tunnel-to-goal", "cq", 30)
    viewer, ties, claims = Viewer(source), [], 0
    for episode in source.traced_episodes:
        trajectory = source.trajectory(episode)
        listed = {
            (each.tick, each.robot)
            for each in find_interactions(trajectory, source.spec)
            if not each.is_conflict
        }
        for entry in trajectory.entries:
            tick, viewer.robot = int(entry["tick"]), int(entry["robot"])
            viewer.go(episode, tick)
            move, row = viewer.snapshot.moves[viewer.robot], entry["values"]
            is_claimed = why(viewer, viewer.snapshot).headline.endswith((" A.", " B."))
            claims += is_claimed
            if (row >= row[move["action"]]).sum() > 1 or move["hit_wall"]:
                assert not is_claimed
                assert (tick, viewer.robot) not in listed
                ties += [(episode, tick, viewer.robot)] * bool(move["hit_wall"])
    assert claims
    episode, tick, robot = ties[0]
    with running_console(source.file) as url, visit(url) as page:
        expect(page.locator(".clock")).to_contain_text("tick 0")
        for number in range(episode):
            page.get_by_role("slider", name="Episode").press("ArrowRight")
            expect(page.locator(".clock")).to_contain_text(f"Episode {number + 2} of")
        for _ in range(tick):
            page.keyboard.press("n")
        page.get_by_role("button", name=f"Robot {'AB'[robot]}").click()
        expect(page.locator(".why")).to_contain_text("A wall was in the way")
        expect(page.locator(".why")).not_to_contain_text("give way")


def test_the_automaton_tips_over_at_its_threshold(tmp_path):
    source = replayed(tmp_path, "isr", "2observe", 300)
    viewer = Viewer(source)
    viewer.go(299)
    reach, chances = threshold(source.run.tables[0]), why(viewer, viewer.snapshot).chances
    assert 1 < reach < 6
    assert [chance > 0.5 for chance in chances.values()] == [far < reach for far in range(1, 7)]


def test_interactions_account_for_every_vetoed_move(tmp_path):
    source = replayed(tmp_path, "tunnel-to-goal", "cq", 2)
    trajectory = source.trajectory(0)
    conflicts = [each for each in find_interactions(trajectory, source.spec) if each.is_conflict]
    assert sum(each.ticks for each in conflicts) == source.run.episodes["conflicts"][0] > 20
    counts = contested_cells([trajectory], source.spec)
    assert counts.sum() == trajectory.moves["is_vetoed"].sum()
    assert source.spec.world.positions[counts.argmax()] == (4, 2)

    [entry] = source.run.tables[0].entries
    [put] = edits = source.edits(0, entry.cell)
    again = [*edits, put._replace(episode=5, tick=7)]
    assert "episode 1." in evidence("cq", again, entry, (5, 6))[-1]
    assert "tick 7 of episode 6." in evidence("cq", again, entry, (5, 7))[-1]
    assert "may lack" not in evidence("cq", again, entry, (5, 7), kept_until=(2, 0))[-1]
    assert "may lack" in evidence("cq", again, entry, (5, 6), kept_until=(2, 0))[-1]
    assert "no longer holds" in evidence("cq", again[1:], entry, (5, 6), kept_until=(2, 0))[0]


def test_a_replay_steps_across_trajectories_and_stops_at_its_ends(tmp_path):
    viewer = Viewer(replayed(tmp_path, "bottleneck", "pcq", 2), is_playing=True)
    seen = []
    for step in [-1, *[1] * 41, -1]:
        viewer.advance(step)
        seen.append((viewer.snapshot.trajectory.episode, viewer.snapshot.tick))
    whole = [(episode, tick) for episode in (0, 1) for tick in range(20)]
    assert seen == [*whole, (1, 19), (1, 19), (1, 18)]
    assert not viewer.is_playing


def test_curves_are_means_however_the_episodes_arrive():
    spec = Spec(load_world("isr"), episodes=5000, evaluate=7)
    episodes, random = np.zeros(5007, Episode.dtype()), np.random.default_rng(0)
    episodes["steps"] = random.random(5007)
    curves = Curves(spec)
    for part in np.split(episodes, np.sort(random.integers(0, 5007, 300))):
        curves.add(part)
    ends = curves.points["last"].astype(int)
    assert {1, 2, 100, 5000, 5007} <= set(ends)
    assert len(ends) < 400
    means = [part.mean() for part in np.split(episodes["steps"], ends[:-1])]
    assert np.allclose(curves.points["steps"], means)


def test_the_optimum_follows_a_change_of_the_world():
    found = bounds_of(Spec(parse_world(CHANGING, "changing"), episodes=30))
    assert bound_line(found, 30) == ("optimum", [[1, 4], [11, 4], [11, 8], [30, 8]])
