"""Names for episodes and runs, the same in the console and in reports."""

from collections.abc import Iterable

from giveway.engine.spec import Spec

MOST_LABEL_CHARACTERS = 40


def episode_label(spec: Spec, first: int, last: int | None = None) -> str:
    """Name an episode, or a span of them: "Episode 5", "Episodes 5 to 7" or "Evaluation 2".

    The arguments count all episodes from 0. The label counts each kind from 1.
    """
    noun, base = ("Episode", 0) if first < spec.episodes else ("Evaluation", spec.episodes)
    if last is None or last == first:
        return f"{noun} {first - base + 1:,}"
    return f"{noun}s {first - base + 1:,}\N{EN DASH}{last - base + 1:,}"


def distinct_labels(names: Iterable[str]) -> list[str]:
    """Shorten long names in the middle, and number those that would look the same."""
    labels: list[str] = []
    half = MOST_LABEL_CHARACTERS // 2
    for name in names:
        is_long = len(name) > MOST_LABEL_CHARACTERS
        short = f"{name[: half - 1]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}" if is_long else name
        label, number = short, 1
        while label in labels:
            number += 1
            label = f"({number}) {short}"  # In front, because a narrow field cuts the end off.
        labels.append(label)
    return labels
