"""Joint-state learners: every robot sees all the others, but chooses and earns for itself."""

from giveway.engine.spec import Spec
from giveway.methods.joint import Joint


class JointState(Joint):
    learner = 6

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, team_size=1)


METHOD = JointState
