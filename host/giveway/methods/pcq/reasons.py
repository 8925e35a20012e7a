"""The reasons that `pcq` records for its edits."""

from giveway.methods.base import Test
from giveway.methods.statistics.log_rank import p_value_of_evidence

REASONS = (
    Test("planned"),
    Test("shortest paths on the map as known"),
    Test("an earlier conflict had this shape"),
    Test("leads to a state that costs ticks"),
    Test("no longer matters"),
    Test("its group has to move together"),
    Test("as stored"),
    Test("slower when another robot is in this zone", p_value_of_evidence),
    Test("a visitor costs ticks here"),
)
(
    PLANNING,
    SHORTEST_PATHS,
    KNOWN_CONFLICT,
    LEADS_TO_LOSS,
    RETIRED,
    GROUP,
    RESTORED,
    SHARED_ZONE,
    VISITOR_MATTERS,
) = range(len(REASONS))
