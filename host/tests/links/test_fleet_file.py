"""The fleet file and its URLs."""

import pytest

from giveway import InputError
from giveway.files.atomic import write_atomically
from giveway.fleet.fleet_file import read_fleet
from giveway.links.keys import read_secrets

ROBOT = '[[robots]]\nid = "0123456789abcdef"\n'


def read(tmp_path, text):
    (tmp_path / "lab.toml").write_text(text)
    return read_fleet(tmp_path / "lab.toml").robots


def test_a_robot_takes_the_file_s_link_unless_it_has_its_own(tmp_path):
    first, second, third = read(
        tmp_path,
        f"""link = "udp://?wifi=Lab%20%26%20Co"
        {ROBOT}chassis = "xrp"
        [[robots]]
        id = "00000000000000aa"
        link = "radio://socket://localhost:7000?module=XBee&baud=57600"
        uart = {{ id = 1, tx = 4, rx = 5 }}
        [[robots]]
        link = "serial"
        port = "COM5"
        """,
    )
    assert (first.driver.wifi, first.driver.target) == ("Lab & Co", "255.255.255.255")
    assert (second.driver.target, second.driver.baud) == ("socket://localhost:7000", 57600)
    assert (second.driver.packet_bytes, third.driver.is_wireless) == (66, False)
    assert str(first.route) == "udp://255.255.255.255"
    assert tmp_path not in first.secrets.parents  # Where it might be committed with the file.


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'link = "zigbee://COM5"\n{ROBOT}', "line 1.*Choose serial, radio, udp, espnow"),
        (f'link = "udp://"\n{ROBOT}', "wifi=LabNet"),
        (f'link = "udp://robots.local?wifi=a"\n{ROBOT}', "no IPv4 address"),
        (f'link = "udp://?wifi=a&password=hunter2"\n{ROBOT}', "no option 'password'(?!.*hunter2)"),
        (f'link = "espnow://"\n{ROBOT}', "espnow://COM5"),
        (f'{ROBOT}link = "espnow://COM5?channel=99"', "line 3.*1 to 13"),
        (f'link = "radio://COM5?module=nrf"\n{ROBOT}', "hc-12, xbee, lora"),
        (f'link = "radio://COM5"\n{ROBOT}', "line 2.*uart is missing"),
        (f"{ROBOT}uart = {{ id = 0, tx = 0 }}", "rx is missing"),
        ('link = "udp://?wifi=a"\n[[robots]]\nport = "COM5"', "id is missing"),
        ('[[robots]]\nid = "12"', "16 lower-case hexadecimal digits"),
        (ROBOT * 2, "line 4.*listed twice"),
        (f'link = "espnow://COM5"\n{ROBOT}port = "COM5"', "line 4.*listed twice"),
        (f'{ROBOT}chassis = "tank"', "line 3.*xrp"),
        (f'{ROBOT}chassis = {{ kind = "xrp", speed_mm_s = 1 }}', "speed_mm_s must be"),
        (f'{ROBOT}chassis = {{ kind = "xrp", sensors_left_mm = [1, 2] }}', "run from left"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_remedy(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_damaged_key_file_is_not_quoted(tmp_path):
    write_atomically(
        tmp_path / "key.json", '{"key": "abcdef", "wifi": {"a": "hunter2"}}', is_private=True
    )
    with pytest.raises(InputError, match="holds no key") as refusal:
        read_secrets(tmp_path / "key.json")
    assert "abcdef" not in str(refusal.value)
