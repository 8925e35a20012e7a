"""Bodies at their stations: counting a delivery on arrival, and timing the loading."""

from giveway.engine.execution.traffic import Traffic
from giveway.engine.loading import end_loading
from giveway.engine.records import columns
from giveway.engine.state import NEVER, State


class Stations:
    """A robot is busy from the tick in which it reaches a station until its body has loaded."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.loaded_ms = [NEVER] * len(state.robots)  # When each body that stands there is done.

    def count_delivery(self, index: int) -> bool:
        """Count a body's arrival, unless its job was withdrawn on the way. Say if it counts."""
        state, robots = self._state, columns(self._state.robots)
        if not (robots["stations"][index] or robots["is_loading"][index]):
            return False
        robots["deliveries"][index] += 1
        columns(state.episodes)["deliveries"][columns(state.clock)["episodes_logged"][0]] += 1
        return True

    def begin_loading(self, traffic: Traffic, floor_ms: int) -> None:
        """Start the time of each body that has come to a stand at its station."""
        robots, queues = columns(self._state.robots), traffic.graph.queues
        for robot, is_loading in enumerate(robots["is_loading"].tolist()):
            if not is_loading or robot in traffic.moving or queues[robot]:
                self.loaded_ms[robot] = NEVER
            elif self.loaded_ms[robot] == NEVER:
                self.loaded_ms[robot] = floor_ms + int(robots["load_ms"][robot])

    def end_loading(self, floor_ms: int) -> list[int]:
        """Let the robots go on that have loaded, and return them."""
        robots = [robot for robot, ms in enumerate(self.loaded_ms) if ms <= floor_ms]
        for robot in robots:
            self.loaded_ms[robot] = NEVER
            end_loading(self._state, robot)
        return robots
