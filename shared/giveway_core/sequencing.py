"""Sequence numbers on the robot, which make each request of a session take effect once.

A request takes effect only if it carries the next sequence number. A repeat of the last one gets
the same reply again, and anything older is ignored.
"""

from giveway_core.frames import BODY, FRAME_WORDS, ROUTE, SEQUENCE, decode, encode
from giveway_core.layout import copy_words
from giveway_core.messages import ANYONE, CELL, DONE, MESSAGE_WORDS, MORE, SEEN, TICK
from giveway_core.viper import micropython, ptr8, ptr16

# A session is the last reply, as a frame, and then these words.
SENT_WORDS = FRAME_WORDS  # In that frame's body.
ADDRESS = FRAME_WORDS + 1
PACKET = FRAME_WORDS + 2  # The most words that a reply's frame may hold.
WORDS = FRAME_WORDS + 3  # Of the request so far.
STAGED = FRAME_WORDS + 4  # Of a request whose last packet is yet to come.
REPLY_AT = FRAME_WORDS + 5  # What remains to be sent of the reply.
REPLY_END = FRAME_WORDS + 6
KNOWN_CELLS = FRAME_WORDS + 7  # 0 until a state is committed, so that no tick is good.
SESSION_WORDS = FRAME_WORDS + 8

# What `admit` finds, if not a good tick.
IGNORED = -1
OUTSIDE = -2
REPEATED = -3
TOO_LONG = -4
OTHER_REQUEST = -5


@micropython.viper
def admit(session: ptr16, received: ptr16, request: ptr16, wire: ptr8, length: int) -> int:
    """Decode a frame. If it is the next request, add its body to `request`.

    Return the words of a tick that is fit for a learner, or else what the frame is.
    """
    words = int(decode(wire, ptr8(received), length))
    kind = received[ROUTE] >> 8
    address = received[ROUTE] & 0xFF
    if words < 0 or kind >= DONE:  # Noise, another robot's reply, or an echo.
        return IGNORED
    if address != session[ADDRESS] or address == ANYONE:
        session[WORDS] = words
        return OUTSIDE
    if received[SEQUENCE] == session[SEQUENCE]:
        return REPEATED
    if received[SEQUENCE] != (session[SEQUENCE] + 1) & 0xFFFF:
        return IGNORED

    session[SEQUENCE] = received[SEQUENCE]
    staged = session[STAGED]
    session[STAGED] = 0
    if staged + words > MESSAGE_WORDS:
        return TOO_LONG
    copy_words(request, staged, received, BODY, words)
    words += staged
    if kind == TICK and words >= SEEN and request[CELL] < session[KNOWN_CELLS]:
        return words
    session[WORDS] = words
    return OTHER_REQUEST


@micropython.viper
def respond(session: ptr16, reply: ptr16, wire: ptr8, start: int, end: int) -> int:
    """Put as much of `reply[start:end]` on the wire as a packet holds. Return the length there."""
    kind = DONE
    words = end - start
    if words > session[PACKET]:
        kind = MORE
        words = session[PACKET]
    session[ROUTE] = session[ADDRESS] | (kind << 8)
    session[SENT_WORDS] = words
    session[REPLY_AT] = start + words
    session[REPLY_END] = end
    copy_words(session, BODY, reply, start, words)
    return int(encode(ptr8(session), wire, words))
