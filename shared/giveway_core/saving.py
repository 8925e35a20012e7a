"""Requests about the tables in a robot's flash. A label says which task they were learned for."""

# Writes the state, unless it is there already. The label may be followed by 1 if the tables can run
# without a host, or else by 0 and the reason, in UTF-8 and padded with zeros.
SAVE = 12  # label (2), verdict, reason (up to REASON_WORDS) -> the save's number (2)
RESTORE = 13  # Makes the newest whole save the state. -> label (2), its number (2), words (2)

REASON_WORDS = 80
STANDALONE_LEARNERS = (0, 2)  # Those that need nothing but cells: `augmented` and `prioritised`.

# Reasons for a refusal.
NOT_SAVED = 12  # The file system's error number.
NOTHING_SAVED = 13
