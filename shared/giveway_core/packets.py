"""The format of wireless packets, which carry a frame with a tag in place of its checksum.

A packet is: address, kind and the sequence number's low bits, the low byte of a count, contents,
tag. The tag is the start of an HMAC-SHA-256 under the fleet's key, of a context and the packet:

    in a session    IN_SESSION, the session's nonce, the whole count of packets sent in it
    outside one     OUTSIDE; the contents begin with the robot's ID, its nonce and a rising stamp
    a reply         REPLY, the tag of the packet that it answers; outside a session, also
                    the robot's address on the medium
"""

IN_SESSION = 0x11  # The high digit is the protocol's version.
OUTSIDE = 0x12
REPLY = 0x13

ADDRESS_AT = 0
KIND_AT = 1
COUNT_AT = 2
HEAD_BYTES = 3
KIND_MASK = 31
SEQUENCE_SHIFT = 5
SEQUENCE_MASK = 7

TAG_BYTES = 8
NONCE_BYTES = 8
STAMP_BYTES = 8  # Big-endian, so that stamps compare as their bytes do.
COUNT_BYTES = 6
NONCE_AT = HEAD_BYTES + 8  # After the ID.
STAMP_AT = NONCE_AT + NONCE_BYTES
OUTSIDE_BODY_AT = STAMP_AT + STAMP_BYTES

# Every reply outside a session begins with the robot's nonce. This kind goes on with the last
# stamp that it took, and says that the request was too old to act on.
CHALLENGE = 0

# Between host and gateway, a packet follows this byte, which begins no frame, and an address.
RELAYED = 2
MAC_BYTES = 6
