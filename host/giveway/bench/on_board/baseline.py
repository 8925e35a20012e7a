"""The step of CQ-learning as one would write it in MicroPython: lists of floats, and dicts.

It gets the same sparse input as the firmware's learner, already unpacked, and so looks up only the
robots that it is shown.
"""

import random

MAX_CONFIDENCE = 65535


class Entry:
    def __init__(self, row: "list[float]", confidence: int) -> None:
        self.row = row
        self.confidence = confidence


class Baseline:
    def __init__(
        self,
        settings: "tuple[float, float, float, int, int]",
        local: "list[list[float]]",
        entries: "list[tuple[int, int, int, list[float], int]]",
        last: "tuple[int, tuple[int, int] | None, int] | None",
    ) -> None:
        self.alpha, self.gamma, self.epsilon, self.gain, self.loss = settings
        self.local = local
        self.augmented: list[dict[tuple[int, int], Entry]] = [{} for _ in local]
        for cell, other, other_cell, row, confidence in entries:
            self.augmented[cell][other, other_cell] = Entry(row, confidence)
        self.last: tuple[int, Entry | None, int] | None = None
        if last:  # The move that awaits its reward: its cell, the entry's key if any, its action.
            cell, key, action = last
            self.last = cell, self.augmented[cell][key] if key else None, action

    def step(
        self, cell: int, reward: float, seen: "list[tuple[int, int]]", done: bool, resting: bool
    ) -> int:
        row = self.local[cell]
        if self.last:
            last_cell, used, action = self.last
            for entry in self.augmented[last_cell].values():
                if entry is used:
                    entry.confidence = min(entry.confidence + self.gain, MAX_CONFIDENCE)
                elif entry.confidence > self.loss:
                    entry.confidence -= self.loss
                else:
                    entry.confidence = 0
            if used:
                target = reward if done else reward + self.gamma * max(row)
                used.row[action] += self.alpha * (target - used.row[action])
        if resting:
            self.last = None
            return 0

        match = None
        for observation in seen:
            match = self.augmented[cell].get(observation)
            if match:
                row = match.row
                break
        if match and random.random() < self.epsilon:
            action = random.randrange(len(row))
        else:
            best = max(row)
            action = random.choice([a for a, value in enumerate(row) if value == best])
        self.last = cell, match, action
        return action
