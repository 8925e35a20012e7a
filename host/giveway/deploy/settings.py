"""The settings that are flashed onto a board, as the module `giveway_settings`."""

from collections.abc import Callable, Sequence
from typing import Any

from giveway.errors import InputError
from giveway.fleet.fleet_file import Board
from giveway.links.driver import LinkDriver
from giveway.links.keys import Secrets, new_key, read_secrets, write_secrets
from giveway_core.messages import AS_GATEWAY


def fleet_secrets(
    boards: Sequence[Board],
    has_new_key: bool,
    password_for: Callable[[str, str | None], str | None],
) -> Secrets | None:
    """Return a fleet's key and passwords, making and storing them first. USB needs none."""
    wireless = [board for board in boards if board.driver.is_wireless]
    if not wireless:
        return None
    path = wireless[0].secrets
    stored = read_secrets(path) if path.exists() else None
    key = new_key() if has_new_key or not stored else stored.key
    secrets = Secrets(key=key, wifi=dict(stored.wifi) if stored else {})
    for network in dict.fromkeys(board.driver.wifi for board in wireless if board.driver.wifi):
        password = password_for(network, secrets.wifi.get(network))
        if password is None:
            raise InputError(
                f"The Wi-Fi network {network!r} needs its password.",
                "Run this in a terminal, or set GIVEWAY_WIFI_PASSWORD.",
            )
        secrets.wifi[network] = password
    if secrets != stored:
        write_secrets(path, secrets)
    return secrets


def robot_settings(board: Board, secrets: Secrets | None) -> dict[str, Any]:
    settings = {"chassis": board.chassis.for_board()} if board.chassis else {}
    driver = board.driver
    if not driver.is_wireless:
        return settings
    assert secrets
    uart = board.uart.model_dump() if board.uart else {}
    own = driver.robot_settings(uart, secrets.wifi.get(driver.wifi, ""))
    link = {"kind": driver.kind, "role": driver.role, **own, "key": bytes.fromhex(secrets.key)}
    return settings | {"link": link}


def gateway_settings(driver: LinkDriver) -> dict[str, Any]:
    """Return the settings of a link's gateway. It gets no key."""
    return {"link": {"kind": driver.kind, "role": AS_GATEWAY, **(driver.gateway_settings() or {})}}
