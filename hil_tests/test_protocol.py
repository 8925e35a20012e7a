"""Each request takes effect once, whole, or not at all."""

import zlib

import pytest

from giveway.engine.tables import Tables
from giveway.fleet.client import RefusedError
from giveway.fleet.fleet_file import SMALLEST_PACKET_BYTES
from giveway.links.channel import awaited
from giveway.links.codec import END, Frame, halves, to_wire
from giveway_core import layout, messages
from giveway_core.edits import apply_edit
from giveway_core.frames import WIRE_BYTES
from giveway_core.learners import augmented
from giveway_core.messages import EDIT, PUT, TICK
from giveway_core.viper import ptr16

from .hostile import Hostile, as_words

CELLS = 6
A_TICK = (0, 2, layout.ZERO - 1000)
AN_ENTRY = (PUT, 3, 1, 4, 50, *[layout.ZERO] * 5)


def small_tables(cells=CELLS):
    tables = Tables.blank(augmented.CODE, cells, 5, 5, 4, 1)
    tables.words[[layout.ALPHA, layout.GAMMA, layout.RANDOM]] = layout.HALF
    tables.words[layout.OPTIONS] = augmented.LEARNS_LOCALLY
    return tables


@pytest.fixture
def loaded(client):
    client.load(small_tables().words)
    return client


def refusal(client, kind, body):
    with pytest.raises(RefusedError) as refused:
        client.request(kind, body)
    return refused.value.reason


def test_every_byte_value_crosses_intact(client):
    tables = small_tables(cells=60)
    tables.rows.flat[:256] = [byte * 257 for byte in range(256)]
    client.load(tables.words)
    assert client.read(len(tables.words)).tolist() == tables.words.tolist()


def test_a_repeated_frame_gets_the_same_reply_and_is_applied_once(loaded):
    frame = loaded.next_frame(TICK, A_TICK)
    replies = {awaited(loaded.channel.ask(frame)) for _ in range(5)}
    shadow, reply = small_tables().words, as_words([0])
    augmented.step(ptr16(shadow), ptr16(as_words(A_TICK)), len(A_TICK), ptr16(reply))
    assert [each.body for each in replies] == [(reply[0],)]
    assert loaded.status().state_crc == zlib.crc32(shadow)


def test_frames_out_of_turn_or_for_others_are_ignored(loaded):
    before = loaded.status()
    for address, ahead in (0, -1), (0, -300), (0, 2), (0, 0x8000), (1, 1), (messages.ANYONE, 1):
        sequence = (loaded.sequence + ahead) & 0xFFFF
        loaded.channel.link.send(to_wire(Frame(address, TICK, sequence, A_TICK)))
        assert loaded.status().state_crc == before.state_crc


def test_a_frame_with_any_bit_flipped_is_ignored(loaded):
    before = loaded.status()
    for at in range(1, len(to_wire(Frame(0, TICK, 0, A_TICK))) - 1):
        wire = to_wire(Frame(0, TICK, (loaded.sequence + 1) & 0xFFFF, A_TICK))
        for byte in {wire[at] ^ 1 << bit for bit in range(8)} - {3}:
            loaded.channel.link.send(wire[:at] + bytes([byte]) + wire[at + 1 :])
        assert loaded.status().state_crc == before.state_crc


def test_sequence_numbers_wrap(unit):
    with unit.opened() as client:
        client.sequence = 0xFFFB
        client.open(client.identify())
        client.load(small_tables().words)
        assert [client.status().cells for _ in range(4)] == [CELLS] * 4
        assert client.sequence < 0x100


def test_an_overlong_line_or_request_costs_only_itself(loaded):
    loaded.channel.link.send(END + b"x" * (WIRE_BYTES + 50))
    assert refusal(loaded, TICK, A_TICK + (0,) * messages.MESSAGE_WORDS) == messages.MALFORMED
    assert loaded.status().state_crc == zlib.crc32(small_tables().words)


@pytest.mark.parametrize(
    ("kind", "body", "reason"),
    [
        (EDIT, (0, *AN_ENTRY, PUT, CELLS, *AN_ENTRY[2:]), messages.MALFORMED),
        (EDIT, (0, *AN_ENTRY, *AN_ENTRY[:-1]), messages.MALFORMED),
        (EDIT, (0, *AN_ENTRY, 9, 0), messages.MALFORMED),
        (EDIT, (1, *AN_ENTRY), messages.STALE),
        (TICK, (0, CELLS, 0), messages.MALFORMED),
        (TICK, (0, 0), messages.MALFORMED),
        (messages.WRITE, (layout.CELLS, 0, 999), messages.MALFORMED),
        (messages.WRITE, (len(small_tables().words), 0, 1), messages.MALFORMED),
    ],
    ids=["bad-cell", "cut-short", "bad-operation", "stale", "off-map", "short", "shape", "beyond"],
)
def test_a_refused_request_changes_nothing(loaded, kind, body, reason):
    assert refusal(loaded, kind, body) == reason
    assert loaded.status().state_crc == zlib.crc32(small_tables().words)


def test_a_state_runs_only_once_it_has_arrived_whole(loaded):
    words = small_tables().words
    loaded.request(messages.WRITE, (layout.EPSILON, 0, 77))
    assert refusal(loaded, TICK, A_TICK) == messages.NO_TABLES
    assert refusal(loaded, messages.COMMIT, halves(zlib.crc32(words))) == messages.BAD_STATE
    assert refusal(loaded, TICK, A_TICK) == messages.NO_TABLES


@pytest.mark.parametrize("packet_bytes", [SMALLEST_PACKET_BYTES, WIRE_BYTES])
def test_any_edits_leave_host_and_robot_agreeing(unit, packet_bytes):
    random, shadow = Hostile(packet_bytes), small_tables()
    with unit.connected(packet_bytes=min(packet_bytes, unit.board.packet_bytes)) as client:
        client.load(shadow.words)
        for _ in range(40):
            edit = [int(shadow.words[layout.LIST_VERSION])]
            for _ in range(random.randint(1, 12)):
                edit += random.operation(shadow)
            client.request(EDIT, edit)
            assert apply_edit(ptr16(shadow.words), ptr16(as_words(edit)), len(edit)) == 0
            assert client.read(len(shadow.words)).tolist() == shadow.words.tolist()
