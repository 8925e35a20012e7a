"""The part of a run that its server uses."""

from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

from giveway.engine.control import Control
from giveway.engine.simulation import Simulation
from giveway.jobs.manager import FleetManager
from giveway.runs.live.heartbeat import Heartbeat
from giveway.runs.recorder import Recorder
from giveway.runs.trace_buffer import TraceBuffer

if TYPE_CHECKING:
    from giveway.fleet.fleet import Fleet


class RunView(Protocol):
    simulation: Simulation
    on: str
    fleet: "Fleet | None"
    recorder: Recorder | None
    control: Control
    manager: FleetManager
    trace_buffer: TraceBuffer
    heartbeat: Heartbeat | None
    episodes: list[NDArray[Any]]

    def save(self) -> None: ...
