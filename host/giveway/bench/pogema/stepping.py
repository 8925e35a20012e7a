"""Times POGEMA's `step()`. It runs in POGEMA's own environment, with a task as its input."""

import json
import sys
import time

import numpy as np
from pogema import GridConfig, pogema_v0  # type: ignore[import-not-found]

TRIES = 5


def best_rate(config: GridConfig, agent_steps: int) -> float:
    """Return the best of a few tries. Wrappers, resets and choosing actions are not timed."""
    environment, robots = pogema_v0(config).unwrapped, config.num_agents
    moves = np.random.default_rng(0).integers(5, size=(agent_steps // robots, robots)).tolist()
    seconds = []
    for _ in range(TRIES):
        environment.reset()
        began = time.process_time()
        for actions in moves:
            environment.step(actions)
        seconds.append(time.process_time() - began)
    return float(len(moves) * robots / min(seconds))


if __name__ == "__main__":
    # Robots stay on the floor at their goals, so each step is made by all of them.
    print(best_rate(GridConfig(**json.load(sys.stdin), on_target="nothing"), int(sys.argv[1])))
