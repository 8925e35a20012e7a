"""How much a world's hidden zones, and its robots' own slips, slow the simulated bodies."""

from collections.abc import Sequence

from giveway.fleet.driving.site import beside
from giveway.worlds import Position, World
from giveway.worlds.floor import STEPS

_LEAST_SHARE = 0.04  # Much below this, the firmware would take its wheels for blocked.


def speed_shares(
    world: World, episode: int, positions: Sequence[Position], robot: int
) -> dict[Position, float]:
    """Return the share of its speed that a robot keeps in each slow cell at or beside its own."""
    near = [positions[robot], *(beside(positions[robot], way) for way in range(len(STEPS)))]
    shares = dict.fromkeys(near, 1 - world.tasks[robot].slip)
    others = [position for other, position in enumerate(positions) if other != robot]
    for zone in world.zones:
        if zone.exists_in(episode) and (inside := shares.keys() & zone.cells):
            is_shared = any(position in zone.cells for position in others)
            for position in inside:
                shares[position] *= (1 - zone.slip) * (1 - zone.shared_slip * is_shared)
    return {position: max(share, _LEAST_SHARE) for position, share in shares.items() if share < 1}
