"""How an entry names a visitor: by a number that follows those of the robots."""

from giveway.engine.state import ACTION_NAMES, WAIT

# A visitor's heading is the action that it last took, or one of these.
UNKNOWN_HEADING, STANDING = WAIT, WAIT + 1
HEADINGS = STANDING + 1


def tag_of(robots: int, visitor: int, heading: int) -> int:
    """Return what stands in an entry in place of the other robot."""
    return robots + visitor * HEADINGS + heading


def describe_tag(robots: int, tag: int) -> str:
    """Put such a number into words, as in "visitor 1, heading north"."""
    visitor, heading = divmod(tag - robots, HEADINGS)
    words = [*(f", heading {name}" for name in ACTION_NAMES[:WAIT]), "", ", standing"]
    return f"visitor {visitor + 1}{words[heading]}"
