"""Reading the queues of returns from the first release's checkpoints, where each had a row."""

from typing import Any

import numpy as np

from giveway.engine.records import columns
from giveway.methods.statistics import queues, returns
from giveway.methods.statistics.queues import END, Row, Slot
from giveway.methods.statistics.returns import Returns, Visit
from giveway_core.layout import NOWHERE


def is_format_1(arrays: dict[str, Any]) -> bool:
    return "returns.tolls" in arrays


def upgraded_returns(arrays: dict[str, Any]) -> Returns:
    """Return the same samples, from the arrays of a method's memory."""
    used, penalties = int(arrays["returns.store.used"][0]), arrays["returns.tolls"]
    windows, old = arrays["returns.store.windows"], arrays["returns.queues"]
    values, keys = arrays["returns.store.samples"], windows["key"]
    last_visit, last_changed = arrays["returns.waiting"]
    robots, others = keys >> 46, (keys >> 16 & 0x1FF) - 1
    owners = (robots << 8 | others) << 16 | keys >> 25 & 0xFFFF

    rows, slots = Row.zeros(len(old)), Slot.zeros(len(old))
    row, slot = columns(rows), columns(slots)
    row["owner"] = slot["owner"] = owners
    row["other_cell"] = slot["other_cell"] = keys & 0xFFFF
    row["count"], row["oldest"], row["family"] = windows["count"], windows["oldest"], old["family"]
    row["has_changed"] = old["is_waiting"] & (row["other_cell"] == NOWHERE)
    row["next_changed"] = old["next_waiting"]
    slot["count"][1:used], slot["link"] = values.shape[1], np.arange(len(old))
    slot["episode"] = old["is_waiting"]

    waiting = []
    while last_visit != END:
        waiting.append(last_visit)
        last_visit = old["next_waiting"][last_visit]
    places, visits = np.array(waiting[::-1], int), Visit.zeros(len(old))
    visit = columns(visits)[: len(places)]
    visit["place"], visit["robot"] = places, robots[places]
    visit["penalties_before"] = old["tolls_before"][places]

    blank = returns.empty_returns(values.shape[1], len(penalties))
    blank.counts[returns.VISITS] = len(places)
    blank.queues.counts[[queues.SLOTS, queues.ROWS, queues.CHANGED]] = used, used, last_changed
    siblings = arrays["returns.ranking.siblings"]
    filled = blank.queues._replace(rows=rows, values=values, siblings=siblings)
    filled = queues.with_slots(filled, slots, 2 * len(old))
    return returns.grown_returns(blank._replace(queues=filled, visits=visits, penalties=penalties))
