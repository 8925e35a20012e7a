"""Doing jobs on an existing Dask cluster."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from giveway.errors import GivewayError, InputError, RunError, needing_extra, option
from giveway.sweeps.result_cache import source_digest

with needing_extra("cluster", "A Dask cluster"):
    import distributed

Value = TypeVar("Value")

TIMEOUT_S = 20
_SAME_CODE = "Install this version of giveway on the scheduler and on every worker."


def on_cluster(
    jobs: Sequence[Callable[[], Value]], address: str
) -> Generator[tuple[int, Value], None, None]:
    """Yield each job's index and result, as it ends. Leaving early cancels the rest."""
    scheduler = option("scheduler", address)
    with _connect(address) as client:
        try:
            client.wait_for_workers(1, timeout=TIMEOUT_S)
        except TimeoutError:
            raise RunError(
                f"{scheduler}: it has no workers.", f"Start some with: dask worker {address}"
            ) from None
        try:
            futures = client.map(_checked, jobs, digest=source_digest(), pure=False)
            numbers = {future: index for index, future in enumerate(futures)}
            for future in distributed.as_completed(futures, loop=client.loop):
                yield numbers[future], future.result()
        except (OSError, CancelledError, distributed.KilledWorker) as error:
            raise RunError(
                f"{scheduler}: the cluster gave up ({error}).",
                "Finished runs are kept, so run the command again once it is back.",
            ) from None
        except GivewayError:
            raise
        except (ImportError, RuntimeError) as error:
            raise RunError(f"{scheduler}: {error}", _SAME_CODE) from None


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=TIMEOUT_S, set_as_default=False)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{option('scheduler', address)}: {error}.",
            "Give the address that `dask scheduler` prints, as in tcp://127.0.0.1:8786.",
        ) from None
    except OSError:
        raise RunError(
            f"{option('scheduler', address)}: no answer in {TIMEOUT_S} s.",
            "Check the address, and that `dask scheduler` is running.",
        ) from None


def _checked(job: Callable[[], Value], digest: str) -> Value:
    if source_digest() != digest:
        raise RunError("A Dask worker has other code, so its results could differ.", _SAME_CODE)
    return job()
