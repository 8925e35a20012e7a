"""Print, as JSON, an XRP's free heap with tables for a 16 x 16 floor, and how it keeps time.

The argument is a fleet file whose first robot has the chassis. Its wheels do not turn, so each of
its moves ends as blocked.
"""

import json
import sys
from pathlib import Path

from giveway import Spec, run
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.driving.timing import longest_control_period_ms
from giveway.fleet.fleet_file import read_fleet
from giveway.fleet.opening import open_client
from giveway.links.channel import awaited
from giveway.worlds import generate

board = read_fleet(Path(sys.argv[1])).robots[0]
words = run(Spec(generate.rooms(16, 16, robots=4), episodes=1)).tables[0].words
with open_client(board) as client:
    identity = client.identify()
    client.open(identity)
    client.load(words)
    figures = {"table_bytes": words.nbytes, "free_bytes_without_tables": identity.free_bytes}
    figures["free_bytes"] = client.status().free_bytes
    driver = DriveClient(client, board.chassis)
    figures["outcomes"] = []
    for heading in 0, 1:
        awaited(driver.place(0, 300))
        figures["outcomes"].append(awaited(driver.go(heading)).outcome)
    figures["longest_control_period_ms"] = longest_control_period_ms(client)
print(json.dumps(figures))
