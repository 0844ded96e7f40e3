"""Keeps a fork from catching a reader thread inside Arrow.

A child inherits whatever locks other threads held. With a request in flight in its parent, it hangs on its
first use of S3. That happens in ordinary code: a validation DataLoader starts workers in mid-epoch.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT_SECONDS = 30


class _Gate:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._readers = self._forks = 0

    @contextmanager
    def no_fork(self) -> Iterator[None]:
        """Delays any fork until the block ends. The block must be short, and must not wait for another one."""
        with self._changed:
            self._changed.wait_for(lambda: not self._forks)
            self._readers += 1
        try:
            yield
        finally:
            with self._changed:
                self._readers -= 1
                self._changed.notify_all()

    def before_fork(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: not self._readers, _LONGEST_WAIT_SECONDS)

    def after_fork(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()


_GATE = _Gate()
no_fork = _GATE.no_fork

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_GATE.before_fork, after_in_parent=_GATE.after_fork, after_in_child=_GATE.reset)
