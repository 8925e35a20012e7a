"""The joint-state-action learner: one agent that sees and moves all the robots."""

from giveway.engine.spec import Spec
from giveway.methods.joint import Joint


class JointAction(Joint):
    learner = 7

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, team_size=spec.robots)


METHOD = JointAction
