"""Instructions and memory for a tick on the emulated Cortex-M0, beside idiomatic MicroPython."""

from typing import Any

from giveway.bench import DEFAULTS, Options
from giveway.bench.ticks.recording import record
from giveway.bench.ticks.replay import INSTRUCTIONS, baseline_cost, learner_cost, tick_cost
from giveway.deploy.firmware import install_firmware
from giveway.emulation import emulated_boards
from giveway.fleet.fleet_file import Board

REQUESTS, QUICK_REQUESTS = 500, 30
BASELINE_METHOD = "cq"
_HEAP_BYTES = 2**21  # The baseline's floats need room. The counts do not depend on it.

_DESCRIPTION = """\
Emulated Cortex-M0, {method}: {ticks} ticks of one of {robots} robots, with {entries} entries
Whole tick            {whole_tick_instructions:7,} instructions; {allocated_bytes} bytes allocated
  The port's bytes    {port_instructions:7,}
  Buffer to buffer    {tick_instructions:7,}
    Learner's step    {learner_instructions:7,}
cq's step             {cq_instructions:7,}
  written with floats {baseline_instructions:7,}; {baseline_allocated_bytes} bytes allocated a tick
In idiomatic MicroPython cq's step costs {baseline_ratio} times as much. Put in place of
ours, it would make cq's whole tick cost {whole_tick_ratio} times as much. It uses libgcc's
floats, and an RP2040's are faster, so both ratios would be lower there."""


def measure(options: Options = DEFAULTS) -> dict[str, Any]:
    method = options.method or BASELINE_METHOD
    requests = QUICK_REQUESTS if options.is_quick else REQUESTS
    recordings = {name: record(name, requests) for name in dict.fromkeys([method, BASELINE_METHOD])}
    with emulated_boards(1, "cortex-m0", _HEAP_BYTES) as (emulated,):
        install_firmware(emulated.port)
        board = Board(port=emulated.port)
        ticks = {name: tick_cost(board, each, INSTRUCTIONS) for name, each in recordings.items()}
        steps = {name: learner_cost(board, each, INSTRUCTIONS) for name, each in recordings.items()}
        baseline, garbage = baseline_cost(board, recordings[BASELINE_METHOD], INSTRUCTIONS)
    recording, tick = recordings[method], ticks[method]
    # The baseline is cq, so only cq's costs are compared with it.
    cq_step, cq_tick = steps[BASELINE_METHOD], ticks[BASELINE_METHOD].whole
    return {
        "method": recording.spec.method,
        "robots": recording.spec.robots,
        "ticks": recording.ticks,
        "entries": recording.tables.entry_count,
        "table_bytes": recording.tables.words.nbytes,
        "learner_instructions": round(steps[method]),
        "tick_instructions": round(tick.mean),
        "longest_phase_instructions": tick.longest,
        "port_instructions": round(tick.port),
        "whole_tick_instructions": round(tick.whole),
        "allocated_bytes": tick.allocated_bytes,
        "cq_instructions": round(cq_step),
        "baseline_instructions": round(baseline),
        "baseline_allocated_bytes": round(garbage),
        "baseline_ratio": round(baseline / cq_step, 1),
        "whole_tick_ratio": round((cq_tick - cq_step + baseline) / cq_tick, 1),
    }


def describe(figures: dict[str, Any]) -> str:
    return _DESCRIPTION.format(**figures)
