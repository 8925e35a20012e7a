"""Why a robot did what it did, and what it knows about a cell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.console import why_visitors
from giveway.console.evidence import evidence, signed
from giveway.console.explanation import Explanation, Reason, Row
from giveway.console.viewer import Snapshot, Viewer
from giveway.engine.state import ACTION_NAMES, NOBODY, VISITOR, WAIT
from giveway.engine.tables import Entry, Tables
from giveway.runs.interactions import avoided_visitor, gave_way
from giveway.worlds.names import cell_name, robot_name
from giveway_core import automaton
from giveway_core.layout import LEARNER, ONE, ZERO
from giveway_core.learners import prioritised, two_observe, visitors
from giveway_core.viper import ptr16

_POLICY_CODE = 5  # `methods.policy.CODE`. Importing that module would slow the console's start.
MOST_ENTRIES = 8
Values = NDArray[np.floating[Any]]


def why(viewer: Viewer, snapshot: Snapshot | None) -> Explanation:
    """Explain the chosen cell, or else the chosen robot's last move."""
    if viewer.cell is None and not viewer.is_slow:
        return Explanation(
            "Too fast to follow.", sentences=["Pause, slow down, or pick a wait or a cell."]
        )
    explainer = _Explainer(viewer, snapshot)
    found = explainer.of_move() if viewer.cell is None else explainer.of_cell(viewer.cell)
    if explainer.tables.words[LEARNER] == two_observe.CODE:
        reach = int(viewer.source.spec.settings.get("sensor_range", 6))
        found.chances = {far: _chance(explainer.tables, far) for far in range(1, reach + 1)}
    return found


class _Explainer:
    def __init__(self, viewer: Viewer, snapshot: Snapshot | None) -> None:
        self.viewer, self.source, self.robot = viewer, viewer.source, viewer.robot
        self.snapshot = snapshot and _last_decision(snapshot, viewer.robot)
        self.spec, self.name = viewer.source.spec, robot_name(viewer.robot)
        self.episode = snapshot.trajectory.episode if snapshot else 0
        self.tables = self.source.tables(self.robot, self.episode)
        # An entry of pcq adds to the local row. Those of the other methods stand in for it.
        self.adds_entries = self.tables.words[LEARNER] in (prioritised.CODE, visitors.CODE)
        self.is_policy = self.tables.words[LEARNER] == _POLICY_CODE
        self.is_centralised = self.is_policy or self.spec.method.startswith("joint")

    def of_cell(self, cell: int) -> Explanation:
        local = self.tables.points(self.tables.rows[cell])
        entries = [entry for entry in self.tables.entries if entry.cell == cell]
        found = self._tabulate(cell, local, entries, (self.episode + 1, 0))
        found.headline = f"Robot {self.name} at {self._at(cell)}"
        others = _listed(sorted({self._who(entry) for entry in entries}))
        found.sentences = [
            f"Alone, it would {self._preference(local)}.",
            f"Here it looks out for {others}." if entries else "Here it looks out for nobody.",
            f"These are its tables {self.source.tables_note}.",
        ]
        return found

    def of_move(self) -> Explanation:
        if not self.snapshot or self.snapshot.moves is None:
            return Explanation(f"Robot {self.name} has not moved yet.")
        if self.viewer.episode is None and self.robot in self.source.retired:
            return Explanation(f"Robot {self.name} is out of service.")
        move, tick = self.snapshot.moves[self.robot], self.snapshot.tick
        if move["action"] == NOBODY:
            return Explanation(f"Robot {self.name} {self._state(move)}.")
        cell, action, local = int(move["origin"]), int(move["action"]), move["values"]
        applied = self.snapshot.trajectory.entries
        entries = [
            Entry(cell, int(e["other"]), int(e["other_cell"]), e["values"], 0, e["is_planned"])
            for e in applied[(applied["tick"] == tick) & (applied["robot"] == self.robot)]
        ]
        found = self._tabulate(cell, local, entries, (self.episode, tick - 1))
        sighted = [entry for entry in entries if entry.other >= self.spec.robots]
        entries = [entry for entry in entries if entry.other < self.spec.robots]
        found.chosen, used = action, self._combined(local, entries)
        if self.adds_entries and entries:
            found.rows.append(self._row("Sum", used))
        alone = self._best(local)
        last_tick = self.snapshot.trajectory.cut(self.snapshot.played - 1, self.snapshot.played)
        blamed = [e for e in entries if not self.adds_entries or min(np.array(e.values)[alone]) < 0]
        verb = "tried to go" if move["is_held"] or move["hit_wall"] else "went"
        what_it_did = "waited" if action == WAIT else f"{verb} {ACTION_NAMES[action]}"
        is_idle = move["goal"] == NOBODY and self.spec.takes_jobs
        if action == WAIT and (cell == move["goal"] or is_idle):
            what_it_did = self._state(move)
        found.headline = f"Robot {self.name} {what_it_did}."
        if avoided_visitor(last_tick, self.spec)[0, self.robot]:
            found.headline = f"Robot {self.name} {what_it_did}, because of a visitor."
            seen = _listed([why_visitors.sighting(self.spec, entry) for entry in sighted])
            cause = f"It saw {seen}. Otherwise it would {self._preference(used)}."
        elif gave_way(last_tick, self.spec)[0, self.robot]:
            whom = _listed([robot_name(entry.other) for entry in blamed])
            link = "for" if action == WAIT else "to give way to"
            found.headline = f"Robot {self.name} {what_it_did} {link} {whom}."
            where = _listed([f"{robot_name(e.other)} at {self._at(e.other_cell)}" for e in blamed])
            cause = f"It saw {where}. Alone, it would {self._preference(local)}."
        elif detour := self._detour(move):
            found.headline, cause = f"Robot {self.name} {what_it_did}, on a detour.", detour
        elif is_idle and self.adds_entries:
            cause = "It has no job, so it parks, and keeps out of the others' way."
        else:
            cause = self._plain_cause(move, used, bool(entries))
        has_body = self.snapshot.floor_s is not None
        found.sentences = [f"It stood at {self._at(cell)}. {cause}", *_outcome(move, has_body)]
        return found

    def _state(self, move: Any) -> str:
        """Say why the robot made no move."""
        if not move["is_on_floor"]:
            return "is off the floor"
        if move["goal"] == NOBODY:
            return "is idle"
        is_at_station = self.spec.takes_jobs or self.spec.world.tasks[self.robot].route
        if move["cell"] == move["goal"]:
            return "is loading" if is_at_station else "rests on its goal"
        return "was not asked for a move"

    def _detour(self, move: Any) -> str | None:
        found = self.viewer.learned_times(self.snapshot)
        if not found or move["goal"] == NOBODY:
            return None
        from giveway.methods.pcq.costs.explanation import explain_detour

        cell, goal, action = (int(move[name]) for name in ("origin", "goal", "action"))
        return explain_detour(self.spec.world, found, cell, goal, action)

    def _who(self, entry: Entry) -> str:
        return robot_name(entry.other) if entry.other < self.spec.robots else "visitors"

    def _plain_cause(self, move: Any, used: Values, has_entries: bool) -> str:
        best = self._best(used)
        if self.is_policy:
            return "The policy chose this on the host."
        if self.is_centralised:
            return "The host chose for it, from a table of joint states."
        if move["phase"] and self.tables.words[LEARNER] == two_observe.CODE:
            return "It would have met another robot. Both coordinated, and it gave way at random."
        if len(used) > len(move["values"]):
            return "The robots chose their moves together from joint values, unless it explored."
        if not best[move["action"]]:
            return f"It was exploring: its best guess was to {self._preference(used)}."
        if best.all():
            return "It knows nothing about this situation yet, so any move would do."
        if best.sum() > 1 and not self.adds_entries:
            return f"It picked at random between equal values: to {self._preference(used)}."
        if has_entries and not self._best(move["values"])[move["action"]]:
            return "It followed its entry for this situation."
        if has_entries:
            return "It saw another robot, and that did not change its mind."
        return "No entry applied, so it followed its own table."

    def _tabulate(
        self, cell: int, local: Values, entries: list[Entry], before: tuple[int, int]
    ) -> Explanation:
        found = Explanation("", cell, left_out=max(0, len(entries) - MOST_ENTRIES))
        found.actions = (*ACTION_NAMES[: self.spec.actions], "look")[: len(local)]
        found.rows = [] if self.is_centralised else [self._row("Alone", local)]
        edits = self.source.edits(self.robot, cell) if entries else []
        for entry in entries[:MOST_ENTRIES]:
            if entry.other >= self.spec.robots:
                rule = f"With {why_visitors.sighting(self.spec, entry)}:"
                facts = [why_visitors.losses(entry.values, self.tables.scale)]
                found.reasons.append(Reason(rule, facts, entry.other, entry.other_cell))
                continue
            other, place = robot_name(entry.other), self._at(entry.other_cell)
            effect = "chooses together with it"
            if len(entry.values) == len(local):
                row = self._row(f"{other} at {place}", np.array(entry.values))
                found.rows.append(row._replace(best=[]) if self.adds_entries else row)
                effect = f"would {self._preference(self._combined(local, [entry]))}"
            rule = f"While {other} is at {place}, {self.name} at {self._at(cell)} {effect}."
            facts = evidence(self.spec.method, edits, entry, before, self.source.edits_kept_until)
            found.reasons.append(Reason(rule, facts, entry.other, entry.other_cell))
        return found

    def _combined(self, local: Values, entries: list[Entry]) -> Values:
        rows = [np.array(entry.values) for entry in entries]
        return sum(rows, local) if self.adds_entries else next(iter(rows), local)

    def _best(self, values: Values) -> NDArray[np.bool_]:
        moves = values[: self.spec.actions]
        return np.asarray(moves == moves.max())

    def _preference(self, values: Values) -> str:
        best = np.flatnonzero(self._best(values)).tolist()
        if len(best) == self.spec.actions:
            return "pick any move"
        ways = _listed([ACTION_NAMES[action] for action in best if action != WAIT], "or")
        return " or ".join(filter(None, [ways and f"go {ways}", "wait" * (WAIT in best)]))

    def _row(self, label: str, values: Values) -> Row:
        texts = [signed(value) for value in values.tolist()]
        return Row(label, texts, (values == values.max()).tolist())

    def _at(self, cell: int) -> str:
        positions = self.spec.world.positions
        return cell_name(positions[cell]) if cell < len(positions) else "no cell"


def _last_decision(snapshot: Snapshot, robot: int) -> Snapshot:
    """Go back to a robot's last choice, since one with a body is not asked in every tick."""
    bodies, played = snapshot.trajectory.bodies, snapshot.played
    if snapshot.moves is None or not len(bodies):
        return snapshot
    move = snapshot.moves[robot]
    is_on_its_way = move["is_on_floor"] and move["goal"] not in (NOBODY, move["cell"])
    if is_on_its_way or bodies["granted"][played - 1, robot].max() != NOBODY:
        chosen = np.flatnonzero(snapshot.trajectory.moves["action"][:played, robot] != NOBODY)
        return snapshot._replace(played=int(chosen[-1]) + 1) if len(chosen) else snapshot
    return snapshot


def _outcome(move: Any, has_body: bool) -> list[str]:
    cost = f"Reward: {signed(float(move['reward']))}."
    if move["is_vetoed"]:
        unnamed = {NOBODY: "another robot", VISITOR: "a visitor"}
        rival = unnamed.get(int(move["rival"])) or robot_name(move["rival"])
        return [f"The guard vetoed it: it would have met {rival}. {cost}"]
    if move["hit_wall"]:
        return [f"A wall was in the way. {cost}"]
    if move["is_held"] and has_body:
        return ["It has to wait until the robot in front has moved on."]
    return ["The move failed, or that of the robot in front did."] if move["is_held"] else []


def _chance(tables: Tables, distance: int) -> float:
    words = tables.words.copy()
    words[automaton.CONTEXT] = ZERO + (distance - two_observe.CENTRE) * automaton.INPUT_SCALE
    return automaton.probability(ptr16(words)) / ONE


def _listed(names: list[str], link: str = "and") -> str:
    return f" {link} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
