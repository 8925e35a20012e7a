"""Small robots that learn when to give way to each other.

from giveway import Spec, load_world, run

result = run(Spec(load_world("isr"), method="cq", episodes=2000))
print(result.summary["conflicts"])
"""

import lazy_loader

# The names are listed in __init__.pyi, and imported on first use so that commands start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
