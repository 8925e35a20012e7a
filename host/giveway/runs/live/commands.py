"""The commands that a live run takes from its API. Any thread may give them."""

import logging
from concurrent.futures import Future

from giveway.errors import RunError, option
from giveway.runs.live.failures import GoneError, UnavailableError, UnconfirmedError
from giveway.runs.live.limits import MAX_CAUSE_LENGTH
from giveway.runs.live.messages import Instruction, RunStatus
from giveway.runs.live.view import RunView

DEFAULT_CAUSE = "Requested through the API"
SAVE_TIMEOUT_S = 8.0
_log = logging.getLogger("giveway")


class Commands:
    """A method for each command, and what the threads that serve a run share."""

    def __init__(self, run: RunView) -> None:
        self.run = run
        self.is_over = False
        self.save_failure: str | None = None  # Of the last save that a client asked for.

    def require_live(self) -> None:
        if self.is_over:
            raise GoneError("The run has ended.")

    def status(self) -> RunStatus:
        run, control = self.run, self.run.control
        request = run.fleet.dialogue.pending if run.fleet else None
        instruction = request and Instruction(
            request.number, [*request.notes, *(pose.instruction for pose in request.poses)]
        )
        mode = "finished" if run.simulation.is_finished else control.mode
        floor_seconds = int(run.simulation.state.clock[0].floor_ms) / 1000
        progress = run.trace_buffer.ticks, floor_seconds, run.manager.last_event
        return RunStatus(mode, control.cause, control.pace, *progress, instruction)

    def stop(self, cause: str) -> None:
        """Hold the run, and latch every robot's emergency stop."""
        self.require_live()
        cause = cause[:MAX_CAUSE_LENGTH] or DEFAULT_CAUSE
        is_news = self.run.control.stop(cause)
        try:
            if self.run.fleet:
                self.run.fleet.stop(cause)
        except RunError as error:
            raise UnconfirmedError(error.cause, error.remedy) from None
        finally:  # Last, as a terminal that is held up would hold this up.
            if is_news:
                _log.warning("Stopped: %r. To go on, run: giveway stop --resume", cause)

    def clear(self) -> None:
        try:
            if self.run.fleet:
                self.run.fleet.clear()
        except RunError as error:
            raise UnconfirmedError(error.cause, error.remedy) from None
        self.run.control.clear()

    def pause(self) -> None:
        # A twin at full speed is traced only now and then. One more move shows where it is.
        control = self.run.control
        is_sampled = control.mode == "running" and not self.run.trace_buffer.is_all_traced
        control.step() if is_sampled else control.pause()

    def resume(self) -> None:
        self._require_free_to_move()
        self.run.control.resume()

    def step(self) -> None:
        self._require_free_to_move()
        self.run.control.step()

    def confirm(self, number: int) -> None:
        """Take the operator's word that a request has been carried out."""
        if self.run.fleet:
            self.run.fleet.dialogue.confirm(number)

    def save(self) -> str:
        run = self.run
        places = [str(run.recorder.path)] if run.recorder else []
        places += ["the robots' flash"] if run.fleet else []
        if not places:
            raise RunError(
                "This run has nowhere to save to.",
                f"Next time, start it with {option('out', 'FILE')}.",
            )
        saving = run.control.between_slices(run.save)
        saving.add_done_callback(self._note_save)
        try:
            saving.result(SAVE_TIMEOUT_S)
        except RunError as error:
            raise UnavailableError(error.cause, error.remedy) from None
        except TimeoutError:
            saving.add_done_callback(_report_failed_save)
            return "Not saved yet. The run will try when this tick has ended, and say if it fails."
        return f"Saved to {' and '.join(places)}."

    def _require_free_to_move(self) -> None:
        if self.run.control.mode == "stopped":
            raise RunError("The robots are stopped.", "Clear the stop first.")
        if self.run.fleet:
            self.run.fleet.dialogue.require_robots_placed()

    def _note_save(self, saving: Future[None]) -> None:
        failure = saving.exception()
        self.save_failure = str(failure) if failure else None


def _report_failed_save(saving: Future[None]) -> None:
    if failure := saving.exception():
        _log.warning("The save failed. %s", failure)
