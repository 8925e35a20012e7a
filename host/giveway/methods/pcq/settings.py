"""The settings of `pcq`, and the runs that it refuses."""

from pydantic import Field

from giveway.engine.spec import Spec
from giveway.errors import InputError, option
from giveway.methods.pcq.belief_map import MAX_DISTANCE
from giveway.methods.settings import Settings
from giveway_core.layout import WORD_MAX


class PcqSettings(Settings):
    capacity: int = Field(512, ge=1, le=WORD_MAX, description="Augmented entries per robot")
    rounds: int = Field(0, ge=0, le=10**7, description="Of planning; 0 suits them to the task")
    retry: int = Field(64, ge=0, description="Episodes until a shut passage is tried; 0 for never")
    gla: bool = Field(False, description="Let an automaton learn how far away robots matter")
    alpha: float = Field(0.25, ge=0, le=0.5, description="Move times' learning rate; 0 for none")
    visitors: bool = Field(True, description="Learn to keep out of the visitors' way")
    visitor_gla: bool = Field(True, description="Let an automaton learn how far away they matter")


def check_spec(spec: Spec) -> None:
    world = spec.world
    if spec.takes_jobs and not (spec.plan and spec.may_wait):
        raise InputError(
            "Robots that take jobs need a plan.",
            f"Leave out {option('plan', False)} and {option('rules', 'thesis')}.",
        )
    if not spec.takes_jobs and any(task.goal is None for task in world.tasks):
        raise InputError(
            f"{world.name} has a robot with no goal, and {spec.method} needs one for each.",
            f"Use {option('method', 'cq')}.",
        )
    if world.longest_path >= MAX_DISTANCE:
        raise InputError(
            f"{world.name}: its longest path is {world.longest_path:,} steps, and the robots' "
            f"values hold {MAX_DISTANCE:,}.",
            "Use a smaller map, or larger cells.",
        )
