"""What a board is told about itself: the module `giveway_settings`."""

from collections.abc import Callable, Sequence
from typing import Any

from giveway.errors import InputError
from giveway.fleet.fleet_file import Board
from giveway.links.keys import Secrets, new_key, read_secrets, write_secrets
from giveway.links.urls import ESPNOW, RADIO, UDP, LinkUrl
from giveway_core.messages import AS_GATEWAY, ON_ESPNOW, ON_RADIO, ON_UDP, ON_USB

ROLES = {RADIO: ON_RADIO, UDP: ON_UDP, ESPNOW: ON_ESPNOW}


def role_of(board: Board) -> int:
    return ROLES.get(board.url.kind, ON_USB)


def fleet_secrets(
    boards: Sequence[Board],
    has_new_key: bool,
    password_for: Callable[[str, str | None], str | None],
) -> Secrets | None:
    """Made if need be, and stored before any board gets them. A fleet on USB needs none."""
    wireless = [board for board in boards if board.url.is_wireless]
    if not wireless:
        return None
    path = wireless[0].secrets
    stored = read_secrets(path) if path.exists() else None
    key = new_key() if has_new_key or not stored else stored.key
    secrets = Secrets(key=key, wifi=dict(stored.wifi) if stored else {})
    for network in dict.fromkeys(board.url.wifi for board in wireless if board.url.wifi):
        password = password_for(network, secrets.wifi.get(network))
        if password is None:
            raise InputError(
                f"The Wi-Fi network {network!r} needs its password. Run this in a terminal, "
                "or set GIVEWAY_WIFI_PASSWORD."
            )
        secrets.wifi[network] = password
    if secrets != stored:
        write_secrets(path, secrets)
    return secrets


def robot_settings(board: Board, secrets: Secrets | None) -> dict[str, Any]:
    settings = {"chassis": board.chassis.for_board()} if board.chassis else {}
    url = board.url
    if not url.is_wireless:
        return settings
    assert secrets
    link: dict[str, Any] = {"kind": url.kind, "role": role_of(board)}
    if url.kind == UDP:
        link |= {"wifi": url.wifi, "password": secrets.wifi[url.wifi], "port": url.port}
    elif url.kind == ESPNOW:
        link["channel"] = url.channel
    elif board.uart:
        link |= {"baud": url.baud, **board.uart.model_dump()}
    return settings | {"link": link | {"key": bytes.fromhex(secrets.key)}}


def gateway_settings(url: LinkUrl) -> dict[str, Any]:
    return {"link": {"kind": ESPNOW, "role": AS_GATEWAY, "channel": url.channel}}
