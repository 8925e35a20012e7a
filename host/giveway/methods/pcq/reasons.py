"""The reasons that `pcq` records for its edits."""

from giveway.methods.base import Test

REASONS = (
    Test("planned"),
    Test("shortest paths on the map as known"),
    Test("an earlier conflict had this shape"),
    Test("leads to a state that costs ticks"),
    Test("no longer matters"),
    Test("its group has to move together"),
    Test("as stored"),
)
PLANNING, SHORTEST_PATHS, KNOWN_CONFLICT, LEADS_TO_LOSS, RETIRED, GROUP, RESTORED = range(
    len(REASONS)
)
