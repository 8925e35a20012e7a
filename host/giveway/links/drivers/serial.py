"""A cable for each robot. Frames travel as they are, so there is no carrier and no key."""

from collections.abc import Mapping
from typing import Any

from giveway.links.driver import LinkDriver
from giveway_core.frames import WIRE_BYTES
from giveway_core.messages import ON_USB


class SerialDriver(LinkDriver):
    role = ON_USB
    example = "serial, with the port in the robot's own table"
    is_wireless = False
    remedy_if_silent = "Run giveway flash."
    remedy_if_poor = "Try a shorter cable, and a port on the computer itself or a powered hub."

    @classmethod
    def parse(cls, target: str, options: Mapping[str, str]) -> dict[str, Any]:
        if target:
            raise cls.malformed()
        return {"packet_bytes": WIRE_BYTES}


DRIVER = SerialDriver
