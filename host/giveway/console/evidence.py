"""Why the host pushed an entry, in words."""

from collections.abc import Sequence

from giveway.engine.tables import Entry
from giveway.files.text import counted
from giveway.runs.edits import ListEdit

_RULES = {
    "planned": "Planned: the host foresaw the meeting, before any conflict.",
    "coordinated state": "Rule: the settings list this as a state in which to coordinate.",
    "transferred": "Transferred: what an earlier run learned says that this place is dangerous.",
    "first perceived": "Rule: the robot chose to look, and saw the other there for the first time.",
}


def signed(value: float) -> str:
    """Format a value to two decimals, with a true minus sign."""
    return f"{round(value, 2) + 0:g}".replace("-", "\N{MINUS SIGN}")


def evidence(
    method: str,
    edits: Sequence[ListEdit],
    entry: Entry,
    before: tuple[int, int],
    kept_until: tuple[int, int] | None = None,
) -> list[str]:
    """Return sentences that say why and when an entry was pushed.

    `edits` are those of one robot and cell, and `before` is an episode and a tick. A long run's
    file lacks some of the edits after `kept_until`.
    """
    wanted = "put", entry.other, entry.other_cell
    puts = [edit for edit in edits if (edit.operation, edit.other, edit.other_cell) == wanted]
    earlier = [edit for edit in puts if (edit.episode, edit.tick) <= before]
    gap = kept_until if kept_until and kept_until <= before else None
    if gap and not earlier:
        return ["The file no longer holds the record of this entry: the run was too long."]
    if not puts:
        return ["It is older than this record: the robot brought it along, or got it long ago."]
    edit = earlier[-1] if earlier else puts[0]
    when = f"after tick {edit.tick:,} of" if edit.tick else "before"
    pushed = f"Pushed {when} episode {edit.episode + 1:,}."
    if gap and (edit.episode, edit.tick) < gap:
        pushed += " The file may lack a later push, because the run was long."
    if edit.p_value is None:
        return [_RULES.get(edit.test, f"Rule: {edit.test}."), pushed]
    return [_samples(method, edit), _test_result(edit), pushed]


def _samples(method: str, edit: ListEdit) -> str:
    freedom, mean, expected = edit.freedom or 0, signed(edit.mean or 0), signed(edit.expected or 0)
    if method == "utile":
        return f"The pair's best joint move scored {expected} on average, and the rest {mean}."
    if edit.test == "one-sample t":
        return f"Its last {freedom + 1} rewards here averaged {mean}. Alone it earns {expected}."
    if edit.test == "two-sample t":
        count = freedom // 2 + 1
        return f"Its last {count} rewards here averaged {mean}, and its first {count} {expected}."
    if edit.test == "Friedman":
        return (
            f"Its returns from here averaged {mean}. In the best of the {freedom + 1} "
            f"situations compared they averaged {expected}."
        )
    return f"The samples averaged {mean}, against {expected}."


def _test_result(edit: ListEdit) -> str:
    name, statistic = f"{edit.test[0].upper()}{edit.test[1:]} test", edit.statistic
    if statistic is None or abs(statistic) == float("inf"):
        return f"{name}: the samples were all alike, so p = 0."
    return (
        f"{name}: statistic {signed(statistic)}, "
        f"{counted(edit.freedom or 0, 'degree')} of freedom, p = {edit.p_value:.2g}."
    )
