"""Print, as JSON, an XRP's free heap with tables for a 16 x 16 floor, and how it keeps time.

The argument is a fleet file whose first robot has the chassis. Its wheels do not turn, so its
move ends as blocked.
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
from giveway_core.driving import PER_MM, SET_CALIBRATION
from giveway_core.layout import SHAPE_WORDS

# Signs, wheel, track, the gyro's gain, the sensors' place, and their readings of floor and tape.
CALIBRATION = 1, 1, 1, 1, 60 * PER_MM, 155 * PER_MM, 10_000, 100 * PER_MM, 560, 950, 560, 950

board = read_fleet(Path(sys.argv[1])).robots[0]
words = run(Spec(generate.rooms(16, 16, robots=4), episodes=1)).tables[0].words.copy()
words[SHAPE_WORDS:] = 0  # Only their size matters here, and zeros need not be sent.
with open_client(board) as client:
    identity = client.identify()
    client.open(identity)
    client.load(words)
    figures = {"table_bytes": words.nbytes, "free_bytes_without_tables": identity.free_bytes}
    figures["free_bytes"] = client.status().free_bytes
    driver = DriveClient(client, board.chassis)
    client.request(SET_CALIBRATION, [0, *CALIBRATION])
    awaited(driver.place(0, 300))
    figures["outcome"] = awaited(driver.go(0)).outcome
    figures["longest_control_period_ms"] = longest_control_period_ms(client)
print(json.dumps(figures))
