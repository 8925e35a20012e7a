"""Repeating a run in the twin, from its input log."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from giveway.engine.bodies import Layout, Progress
from giveway.engine.inputs import (
    ATTACH,
    BETWEEN_EPISODES,
    RESUME,
    Entry,
    entries_of,
    is_order,
    progress_of,
)
from giveway.engine.simulation import Simulation, Slice
from giveway.errors import InputError

_SLICE_TICKS = 4096


class ReplayedBodies:
    """Bodies that report what the logged ones did, and end the slices where those did."""

    def __init__(self, pages: Iterable[bytes]) -> None:
        self._entries = entries_of(pages)
        self.next_entry: Entry | None = next(self._entries, None)

    def take_entry(self) -> Entry:
        entry, self.next_entry = self.next_entry, next(self._entries, None)
        assert entry
        return entry

    def place(self, poses: Mapping[int, tuple[int, int]]) -> None:
        pass

    def grant(self, headings: Mapping[int, Sequence[int]]) -> None:
        pass

    def recover(self, robots: Sequence[int]) -> None:
        pass

    def wait(self, longest_ms: int, deadline: float | None) -> Progress | None:
        if self.next_entry and not is_order(self.next_entry):
            return progress_of(self.take_entry())
        if self.next_entry or deadline is None:
            raise _mismatch()
        return None

    def unreported_ms(self) -> int:
        return 0


def replayed_slices(
    simulation: Simulation, pages: Iterable[bytes], until: tuple[int, int] | None = None
) -> Iterator[Slice]:
    """Advance a new simulation as the logged one went, until it ends or the bodies' reports do.

    `until` is the moment at which to stop if the run has not finished, once the log is used up.
    """
    bodies = ReplayedBodies(pages)
    while not simulation.is_finished:
        entry, (episode, tick) = bodies.next_entry, simulation.moment
        ticks, cut = _SLICE_TICKS, None
        goal = (entry[1], entry[2]) if entry and is_order(entry) else until
        if entry and not is_order(entry):
            ticks, cut = int(tick != BETWEEN_EPISODES), episode + (tick == BETWEEN_EPISODES)
        elif goal == (episode, tick):
            if not entry:
                return
            _follow(simulation, bodies)
            continue
        elif goal and goal < (episode, tick):
            raise _mismatch()
        elif goal and episode < goal[0]:
            cut = goal[0]
        elif goal:
            ticks, cut = min(ticks, goal[1] - max(tick, 0)), episode + 1
        simulation.advance(ticks, cut=cut)
        yield simulation.collect()
        simulation.inputs.forget_full_pages()
        if simulation.moment == (episode, tick) and bodies.next_entry is entry:
            if entry:
                raise _mismatch()
            return


def replay(simulation: Simulation, pages: Iterable[bytes]) -> None:
    """Repeat a run in a new simulation of its spec."""
    for _ in replayed_slices(simulation, pages):
        pass


def _follow(simulation: Simulation, bodies: ReplayedBodies) -> None:
    name, episode, _, *arguments = bodies.take_entry()
    if name == RESUME:
        simulation.advance(0, cut=episode)
    elif name == ATTACH:
        layout, is_logged = arguments
        simulation.attach(layout and Layout.from_json(layout), bodies if is_logged else None)
    else:
        simulation.order(name, *arguments)


def _mismatch() -> InputError:
    return InputError(
        "The run's log of inputs does not fit what its robots do here.",
        "Repeat it with the release and the method that made it.",
    )
