"""Named stations, which a world declares, and the zones and visitors that it hides."""

from dataclasses import dataclass

from giveway.worlds.floor import Position


@dataclass(frozen=True)
class Station:
    """A cell with a name. A robot that is sent there stays for `load_s` seconds."""

    name: str
    cell: Position
    load_s: float = 0.0


@dataclass(frozen=True)
class Zone:
    """Cells out of which a move fails with probability `slip`. No learner or planner reads it.

    `shared_slip` is a second, independent cause, while another robot is in the zone too. The zone
    exists from the first of `episodes` and before the second, or always.
    """

    cells: tuple[Position, ...]
    slip: float = 0.0
    shared_slip: float = 0.0
    episodes: tuple[int, int] | None = None

    def exists_in(self, episode: int) -> bool:
        return self.episodes is None or self.episodes[0] <= episode < self.episodes[1]


@dataclass(frozen=True)
class Visitor:
    """Somebody who walks shortest paths round the cells of `loop`, and never gives way.

    In each tick it stays put with probability `dawdle`. One-way passages do not bind it. With
    no loop it is a real one, off the floor until a camera or a library call says where it is.
    """

    loop: tuple[Position, ...] = ()
    dawdle: float = 0.0
