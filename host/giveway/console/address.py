"""Where the web console listens. It is known before the server loads, so a browser can start."""

import io
import ipaddress
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from dataclasses import dataclass, field

from giveway.runs.live.listening import listening_socket

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Address:
    """The listening socket, and the secrets in the console's URL, which `AccessControl` checks."""

    host: str
    listener: socket.socket
    prefix: str = field(default_factory=lambda: f"/{secrets.token_hex(4)}")
    token: str = field(default_factory=lambda: secrets.token_urlsafe(18))
    one_time_token: str = field(default_factory=lambda: secrets.token_urlsafe(18))

    def url(self, token: str) -> str:
        host = _own_address(self.host) if self.host in ("0.0.0.0", "::") else self.host
        host = f"[{host}]" if ":" in host else host
        return f"http://{host}:{self.listener.getsockname()[1]}{self.prefix}/?token={token}"

    def announce(self, in_browser: bool) -> None:
        """Print the URL, with a QR code if a tablet can reach it. Open a browser if asked to."""
        print(f"The console is at {self.url(self.token)}", flush=True)
        if not is_loopback(self.host):
            warning = "It is not encrypted, and anyone who learns this address can move the robots."
            print(f"{warning}\n{qr_code(self.url(self.token))}", file=sys.stderr, flush=True)
        if in_browser:
            threading.Thread(
                target=_open, args=(self.url(self.one_time_token),), daemon=True
            ).start()


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def listen(host: str, port: int) -> Address:
    return Address(host, listening_socket(host, port))


def qr_code(url: str) -> str:
    """Return a QR code as text. On a terminal it is white on black, whatever the theme."""
    import segno
    from rich.console import Console

    code, console = io.StringIO(), Console(stderr=True)
    segno.make_qr(url).terminal(code, compact=True)
    with console.capture() as captured:
        console.print(code.getvalue(), style="bright_white on black", soft_wrap=True, end="")
    return captured.get()


def _own_address(wildcard: str) -> str:
    """Return this machine's first address on a network, as a tablet seldom knows its name."""
    import ifaddr

    listed = (each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips)
    addresses = (ipaddress.ip_address(ip if isinstance(ip, str) else ip[0]) for ip in listed)
    usable = (
        str(address)
        for address in addresses
        if address.version == ipaddress.ip_address(wildcard).version
        and not (address.is_loopback or address.is_link_local)
    )
    return next(usable, socket.gethostname())


def _open(url: str) -> None:
    with suppress(webbrowser.Error):
        browser = webbrowser.get()
        # A text browser, over SSH, would take the terminal and could not show the page.
        if browser.name not in ("www-browser", "links", "elinks", "lynx", "w3m"):
            browser.open(url)
