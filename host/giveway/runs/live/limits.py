"""The API's limits. They keep its clients from slowing the run that serves them."""

MAX_HEAD_BYTES = 16 * 1024
MAX_BODY_BYTES = 64 * 1024
MAX_CAUSE_LENGTH = 200

MAX_CONNECTIONS = 64
MAX_EVENT_STREAMS = 16
MAX_NEW_CONNECTIONS = 128  # Whose first request has not arrived yet.
MAX_STOPS = 8  # In progress, on threads of their own.

REQUESTS_PER_SECOND = 500
CPU_SHARE = 0.25  # Of one core.
BURST_S = 0.25  # After a quiet time, so much of that rate and share can be used at once.

HEAD_TIMEOUT_S = 10.0
KEEP_ALIVE_S = 60
PING_EVERY_S = 5.0  # On a stream of events.
