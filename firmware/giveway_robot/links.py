"""The links that a robot listens on: USB always, and the radio that its settings name."""

import sys
from typing import TYPE_CHECKING, Any

from giveway_core.messages import ABOUT, LINK_BROKEN, LINK_UP, ON_USB
from giveway_robot.serial_link import SerialLink
from giveway_robot.session import Session

if TYPE_CHECKING:
    from giveway_robot.wireless.gateway import Gateway
    from giveway_robot.wireless.interface import Radio
    from giveway_robot.wireless.station import Station


def serve(link: SerialLink, session: Session, timeout_ms: int = 100) -> bool:
    """Wait at most so long for a frame, and answer it. Return whether the host was heard."""
    return _answer(link, session, link.receive(timeout_ms))


def _answer(link: SerialLink, session: Session, length: int) -> bool:
    if length:
        length = session.receive(link.input, length)
    if length:
        link.send(session.output, length)
    return length != 0


class Links:
    def __init__(self, session: Session, settings: "dict[str, Any]") -> None:
        self.session = session
        self.usb = SerialLink("chassis" in settings)
        self._role = ON_USB
        self._radio: Radio | None = None
        self._station: Station | None = None
        self._gateway: Gateway | None = None
        session.calls[ABOUT] = self._about
        if "link" in settings:
            try:
                self._start(settings["link"])
            except Exception as error:  # USB stays open, so that the owner can be told.
                sys.print_exception(error)

    def serve(self, timeout_ms: int) -> bool:
        """Wait at most so long, and answer what has come. Return whether the host was heard."""
        if self._station:
            is_heard = self._station.serve(timeout_ms)
            return serve(self.usb, self.session, 0) or is_heard
        if self._gateway:
            return _answer(self.usb, self.session, self._gateway.relay(timeout_ms))
        return serve(self.usb, self.session, timeout_ms)

    def _start(self, link: "dict[str, Any]") -> None:
        self._role = link["role"]
        module = __import__("giveway_robot.wireless." + link["kind"], None, None, ("Radio",))
        radio = module.Radio(link)
        if "key" in link:
            from giveway_robot.wireless.station import Station

            self._station = Station(self.session, radio, link["key"])
        else:
            from giveway_robot.wireless.gateway import Gateway

            self._gateway = Gateway(self.usb, radio)
        self._radio = radio

    def _about(self, _body: "tuple[int, ...]") -> "tuple[int, ...]":
        from giveway_robot.about import describe_board

        state, channel = LINK_UP if self._role == ON_USB else LINK_BROKEN, 0
        if self._radio:
            state, channel = self._radio.state()
        return (self._role | state << 4 | channel << 8,) + describe_board()
