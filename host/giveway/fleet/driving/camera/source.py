"""Pictures from a camera, or from a video file."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, Queue

from giveway.errors import InputError, RunError, option
from giveway.fleet.driving.camera.detection import Image
from giveway.fleet.driving.camera.markers import cv2

_LARGEST = 4096  # A driver gives the nearest size that it has.
_TIMEOUT_S = 5.0


@contextmanager
def pictures(source: str) -> Iterator[Callable[[], Image]]:
    """Yield a function that gives a camera's picture of this moment, or a file's next frame."""
    is_live = source.isdecimal()
    if not is_live and not Path(source).is_file():
        raise InputError(
            f"{option('camera', source)} is no camera or file.",
            "Give a camera's number, such as 0, or a video file.",
        )
    capture = cv2.VideoCapture(int(source) if is_live else str(Path(source).resolve()))
    try:
        if not capture.isOpened():
            raise InputError(
                f"{option('camera', source)} cannot be opened.",
                "Check that it is a video, and not in use.",
            )
        if is_live:
            with _latest_frames(capture) as latest:
                yield latest
        else:
            yield lambda: _next_frame(capture, source)
    finally:
        capture.release()


def _next_frame(capture: cv2.VideoCapture, source: str) -> Image:
    has_frame, frame = capture.read()
    if not has_frame:
        raise RunError(f"{source} has no more frames, so the robots can no longer be checked.")
    return frame


@contextmanager
def _latest_frames(capture: cv2.VideoCapture) -> Iterator[Callable[[], Image]]:
    """Drain the driver's queue in a thread, since a queued frame shows the robots as they were."""
    wanted, closed = threading.Event(), threading.Event()
    frames: Queue[Image] = Queue()

    def grab() -> None:
        while not closed.is_set() and capture.grab():
            if wanted.is_set():
                wanted.clear()
                frames.put(capture.retrieve()[1])

    def latest() -> Image:
        wanted.set()
        try:
            return frames.get(timeout=_TIMEOUT_S)
        except Empty:
            raise RunError("The camera has stopped sending pictures.", "Check its cable.") from None

    capture.set(cv2.CAP_PROP_FRAME_WIDTH, _LARGEST)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, _LARGEST)
    grabber = threading.Thread(target=grab, daemon=True)
    grabber.start()
    try:
        yield latest
    finally:
        closed.set()
        grabber.join(_TIMEOUT_S)
