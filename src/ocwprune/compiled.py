"""How every Numba loop in the package is compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numba
from numba.core import event

# Enough to vectorise, and NaN and infinity still reject a proposal. Sums may not be reordered:
# fresh and cached code would then round differently, and one seed would give two results.
_FAST_MATH = {"contract", "nsz"}

# Cached on disk, and free of the GIL so that chains can share a process.
compiled = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")


@contextmanager
def on_compiling(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` if Numba starts to compile anything, as opposed to loading it from disk."""

    class Listener(event.Listener):
        heard = False

        def on_start(self, _: event.Event) -> None:
            if not self.heard:
                self.heard = True
                notify()

        def on_end(self, _: event.Event) -> None: ...

    with event.install_listener("numba:compile", Listener()):
        yield
