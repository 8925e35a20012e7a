"""The firmware never locks a board's owner out."""

from giveway.deploy import mpremote
from giveway.fleet.repl import CTRL_C
from giveway.links import deadlines
from giveway.links.channel import PROMPT
from giveway.links.codec import Frame, to_wire
from giveway_core.messages import TICK


def test_ctrl_c_in_mid_frame_gives_the_repl(client):
    """The frame holds 0x04, which would be a soft reset if the REPL got to read it."""
    half_a_frame = to_wire(Frame(0, TICK, 0, (1, 2, 3)))[:7]
    client.channel.link.send(half_a_frame)
    assert b"giveway: stopped" in client.channel.type(CTRL_C, PROMPT)
    assert b"\n42" in client.channel.type(CTRL_C + b"6 * 7\r", b"\n42")


def test_mpremote_gets_in_and_the_host_starts_the_firmware_again(unit):
    with unit.connected() as client:
        before = client.hello()
    printed = mpremote.run_scripts(unit.port, ["print(6 * 7)"], deadlines.COMMAND_S)
    assert printed.split()[-1] == "42"
    with unit.opened() as client:
        after = client.identify()
    assert (after.id, after.session) == (before.id, 0)
