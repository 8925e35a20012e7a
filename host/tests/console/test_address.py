"""The address that a tablet is given. Nothing here listens beyond loopback."""

import socket

import numpy as np
import pytest
from ifaddr import IP, Adapter

from giveway.console.address import Address


def test_the_qr_code_holds_a_network_address_and_the_token(capsys, monkeypatch):
    cv2 = pytest.importorskip("cv2")
    ips = [IP(ip, 24, "eth") for ip in ("127.0.0.1", "169.254.0.7", "192.0.2.5")]
    monkeypatch.setattr("ifaddr.get_adapters", lambda: [Adapter("eth", "eth", ips)])
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = Address("0.0.0.0", listener, "/abcd", "token-for-this-test")
        address.announce(in_browser=False)
        url = f"http://192.0.2.5:{listener.getsockname()[1]}/abcd/?token=token-for-this-test"
    out, err = capsys.readouterr()
    lines = err.splitlines()[1:-1]
    light = [[each in half for each in line] for line in lines for half in ("█▀", "█▄")]
    picture = np.kron(light, np.full((8, 8), 255)).astype(np.uint8)
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == url == out.split()[-1]


def test_on_loopback_there_is_no_qr_code(capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        Address("127.0.0.1", listener).announce(in_browser=False)
    assert not capsys.readouterr().err
