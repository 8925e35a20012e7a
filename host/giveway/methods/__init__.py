"""The learning methods. A built-in one is a module here that defines `METHOD`, listed below."""

METHODS = {
    "pcq": "pcq.method",
    "pcq-ni": "pcq.without_map",
    "cq": "cq",
    "cq-ni": "cq_ni",
    "fcq": "fcq",
    "fcq-ni": "fcq_ni",
    "2observe": "two_observe",
    "loc": "loc",
    "scq": "scq",
    "utile": "utile",
    "independent": "independent",
    "joint-state": "joint_state",
    "joint-action": "joint_action",
}
