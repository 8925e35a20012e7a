"""Only a confirmation of the pending request lets robots that were to be placed drive."""

import json
import os

import pytest

from giveway import RunError
from giveway.engine.control import Control
from giveway.fleet.dialogue import Dialogue, Pose, Request
from giveway.fleet.driving.keyboard import Keyboard

POSES = [Pose(1, -1, 2, 3)]


def test_resuming_or_an_old_confirmation_places_no_robot():
    dialogue = Dialogue(control := Control())
    old = dialogue.ask([], POSES)
    dialogue.confirm(old.number)
    request = dialogue.ask(["It was picked up."], POSES)
    assert Request.from_json(json.loads(json.dumps(request))).poses == POSES
    with pytest.raises(RunError, match="waits for you to place B"):
        dialogue.require_robots_placed()
    for attempt in control.resume, control.step, lambda: dialogue.confirm(old.number):
        attempt()
        assert (dialogue.is_waiting(), control.may_move) == (True, False)
    dialogue.confirm(request.number)
    assert (dialogue.is_waiting(), control.mode) == (False, "running")


def test_a_confirmation_does_not_outlast_a_stop():
    dialogue = Dialogue(control := Control())
    request = dialogue.ask([], POSES)
    control.stop("Pressed")
    with pytest.raises(RunError, match="Clear the stop first"):
        dialogue.confirm(request.number)
    control.clear()
    assert (dialogue.is_waiting(), control.may_move) == (True, False)


def test_what_was_typed_before_the_question_is_no_answer(monkeypatch, until):
    keys, terminal = os.openpty()
    with os.fdopen(terminal) as stdin, os.fdopen(keys, "w", buffering=1) as typist:
        monkeypatch.setattr("sys.stdin", stdin)
        typist.write("go\ngo\n")
        keyboard, lines = Keyboard(), []
        typist.write("later\n")
        until(lambda: lines.extend(keyboard.lines()) or lines)
    assert lines == ["later"]
