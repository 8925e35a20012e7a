"""The interface through which the engine, and a run file, use a learning method."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from numpy.typing import NDArray
from pydantic import BaseModel

from giveway.engine.games import game_of
from giveway.engine.loop import Kernels
from giveway.engine.records import Records
from giveway.engine.spec import Spec, Trained
from giveway.engine.state import Edit, State
from giveway.engine.tables import Tables


class AbstractMethod(ABC):
    """The host's half of a method, for one run. The robot's half is `kernels.step`."""

    kernels: Kernels
    # The reasons for edits: each a name and, for a statistical test, its p-value function.
    tests: ClassVar[tuple[tuple[str, Callable[[float, int], float] | None], ...]] = ()
    is_twin_only: ClassVar[bool] = False  # It keeps tables on the host that no robot could hold.
    tolerates_delay: ClassVar[bool] = False  # Robots may be busy while others decide.
    is_cacheable: ClassVar[bool] = True  # Its spec and its source code alone decide its result.

    settings: BaseModel
    scale: int  # Value units in one point.
    memory: Any = ()  # Arrays, or a named tuple of them, that the kernels keep for themselves.
    plan_seconds = 0.0

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.game = game_of(spec.world)

    @abstractmethod
    def initial_tables(self, robot: int) -> Tables:
        """Return a robot's state before the first episode, but for its random seed."""

    @abstractmethod
    def inherited_tables(self, robot: int, start: Trained) -> Tables:
        """Return a robot's state when the run continues from an earlier one."""

    @abstractmethod
    def attend(self, state: State) -> Records[Edit] | None:
        """Do in Python what a kernel asked for by `wants_host`, and return any edits to push."""

    def time_factors(self) -> tuple[NDArray[Any], NDArray[Any]] | None:
        """Return the learned factors on the time of a move, for each cell and for each robot."""
        return None

    def cut_off_robots(self) -> list[int]:
        """Return the robots that are proved unable to reach their goals."""
        return []

    def knowledge(self) -> dict[str, Any]:
        """Return what the host has learned, as JSON values, for a run that starts from this one."""
        return {}

    def findings(self, tables: list[Tables]) -> dict[str, Any]:
        """Return this method's own figures, for the summary."""
        return {}

    def state_dict(self) -> dict[str, Any]:
        """Return what a checkpoint needs besides `memory`, as JSON values."""
        return {}

    def load_state_dict(self, saved: dict[str, Any]) -> None:  # noqa: B027
        """Restore what `state_dict` returned."""

    def migrate_memory(self, arrays: dict[str, Any]) -> None:  # noqa: B027
        """Bring a checkpoint's `memory` from a released layout to today's, in place.

        The arrays are keyed by their dotted field names within `memory`.
        """

    def host_needed_because(self, state: State) -> str | None:
        """Say why the robots could not run their present tables alone, or None if they could.

        The reason is a short clause. `engine.standalone` checks the tables further.
        """
        return None
