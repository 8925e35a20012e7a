"""What a fleet could do if it were told the costs that a world hides."""

from dataclasses import replace
from statistics import fmean

from giveway.engine.hidden import true_times
from giveway.engine.spec import Spec
from giveway.methods.pcq.least_times import least_times
from giveway.methods.pcq.method import Pcq
from giveway.worlds import World

NO_LEARNING = {"alpha": 0}


class Oracle(Pcq):
    """The same planner, given the first episode's true times. It takes turns in shared zones."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(replace(spec, settings=NO_LEARNING))
        world = spec.world
        self._belief.set_costs(
            true_times(world, 0)[0],
            [1 / (1 - task.slip) for task in world.tasks],
            [list(map(world.cell, zone.cells)) for zone in world.zones if zone.shared_slip],
        )


def least_time_alone(world: World, episode: int = 0) -> float:
    """Return the mean of the robots' least expected ticks, if each had the floor to itself."""
    times, _ = true_times(world, episode)
    return fmean(
        least_times(world.neighbours, times, world.cell(task.goal))[world.cell(task.start)]
        / (1 - task.slip)
        for task in world.tasks
        if task.start and task.goal
    )
