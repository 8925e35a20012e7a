"""A small neural network for the offsets and pairs of actions that are dangerous (thesis 7.4)."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.errors import needing_extra
from giveway.methods.transfer.samples import MOVES, REACH, Counts, Floats, all_situations, balanced

with needing_extra("transfer", "transfer=network"):
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

SAMPLES = 5000
TRAINING = SAMPLES * 4 // 5
ITERATIONS = 400


class Network(NamedTuple):
    danger: Floats  # Its output by dy + REACH, dx + REACH, own action and the other's.
    accuracy: float  # On the fifth of the samples that it was not trained on.


def learn_network(counts: Counts, hidden_units: int, seed: int = 0) -> Network:
    situations, labels = balanced(counts.moves, counts.conflicts, SAMPLES, seed)
    inputs = _inputs(situations)
    network = MLPClassifier(
        [hidden_units], "logistic", solver="lbfgs", max_iter=ITERATIONS, random_state=seed
    )
    # On one thread sums keep their order, so the result does not depend on the number of cores.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        network.fit(inputs[:TRAINING], labels[:TRAINING])
        danger = network.predict_proba(_inputs(all_situations(counts.moves)))[:, 1]
        accuracy = network.score(inputs[TRAINING:], labels[TRAINING:])
    return Network(danger.reshape(counts.moves.shape), float(accuracy))


def _inputs(situations: NDArray[np.intp]) -> Floats:
    """Encode situations as the offset, and each action as the step that it takes."""
    y, x, own, other = situations.T
    return np.column_stack([x - REACH, y - REACH, MOVES[own], MOVES[other]]).astype(float)
