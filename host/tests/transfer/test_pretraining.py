"""Dyna-Q learns the tables that the exact sweep computes."""

import numpy as np
import pytest

from giveway import Spec, load_world
from giveway.methods.registry import method_class


def values(world, seed=0, **settings):
    spec = Spec(load_world(world), "cq", seed=seed, settings=settings)
    return method_class("cq")(spec).initial_tables(0).values


def error(world, **settings):
    learned = values(world, pretraining="dyna", **settings)
    return np.abs(learned.max(axis=1) - values(world).max(axis=1))


@pytest.mark.parametrize("world", ["tunnel-to-goal", "isr"])
def test_dyna_q_converges_to_the_sweep(world):
    assert error(world).max() < 0.01


@pytest.mark.parametrize("method", ["fcq", "scq", "utile"])
def test_every_pretrained_method_takes_it(method):
    settings = {"pretraining": "dyna", "dyna_episodes": 5}
    spec = Spec(load_world("isr"), method, settings=settings)
    assert (method_class(method)(spec).initial_tables(0).values == values("isr", **settings)).all()


def test_the_model_is_what_makes_it_quick():
    plain, planning = (error("isr", dyna_episodes=50, dyna_updates=k).mean() for k in (0, 50))
    assert planning < plain / 2


def test_the_seed_decides_it():
    first, again, other = (values("isr", s, pretraining="dyna", dyna_episodes=5) for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
