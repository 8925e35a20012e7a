"""`pcq` without the map: every passage counts as open until a robot finds it closed."""

from giveway.methods.pcq.method import Pcq


class PcqNi(Pcq):
    knows_walls = False


METHOD = PcqNi
