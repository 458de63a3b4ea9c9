"""Getting one process's recorded runs onto the disk, and from there into batches."""

import os
import threading
import time
from contextlib import suppress

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.files import CannotWrite
from dredes_analysis.store import Run, Store

SECONDS_BETWEEN_BATCHES = 20.0
# A disk that is full for longer stops the script, which would otherwise work for nothing.
LONGEST_OUTAGE_SECONDS = 30.0

# A process that forked while a thread was writing would inherit that thread's locks.
_writing = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_writing.acquire, after_in_parent=_writing.release, after_in_child=_writing.release
    )


class Outbox:
    """A run goes to the disk as it ends. If that fails it waits here, so nothing is lost."""

    def __init__(self, store: Store, study: str, algorithm: str) -> None:
        self.added = 0
        self._store, self._study, self._algorithm = store, study, algorithm
        self._unsaved: list[tuple[float, Run]] = []
        self._lock = threading.Lock()
        self._stop: threading.Event | None = None

    def put(self, run: Run) -> None:
        with self._lock:
            self._unsaved.append((time.monotonic(), run))
        try:
            self._keep_in(self._store)
        except CannotWrite:
            since = min((since for since, _ in self._unsaved), default=time.monotonic())
            if not self._stop or time.monotonic() - since > LONGEST_OUTAGE_SECONDS:
                raise

    def flush(self, elsewhere: Store | None = None) -> None:
        """Put all runs into batches."""
        with _writing:
            if elsewhere:
                self._keep_in(elsewhere)
                elsewhere.batch_pending(self._study, also_from=self._store)
            else:
                self._keep_in(self._store)
                try:
                    self.added += self._store.batch_pending(self._study)[self._algorithm]
                except CannotWrite as error:
                    raise CannotWrite(
                        f"{error}. The recorded runs are safe in the archive's folder `pending`, "
                        "and join its tables when it is next used"
                    ) from None

    def start(self) -> None:
        """Flush in the background, for readers other than dredes and against a loss of power."""

        def flush_until(stop: threading.Event) -> None:
            while not stop.wait(SECONDS_BETWEEN_BATCHES):
                with suppress(DredesError):  # the last flush reports what has not passed by then
                    self.flush()

        self._stop = threading.Event()
        threading.Thread(target=flush_until, args=[self._stop], daemon=True).start()

    def stop(self) -> None:
        if self._stop:
            self._stop.set()
        self._stop = None
        self.flush()

    def _keep_in(self, store: Store) -> None:
        with self._lock:
            while self._unsaved:
                try:
                    store.keep(self._study, self._unsaved[0][1])
                except CannotWrite as error:
                    raise CannotWrite(
                        f"{error}. The recorder still holds {len(self._unsaved):,} run(s): mend "
                        "the cause and call its save(), or save('another/archive')"
                    ) from None
                del self._unsaved[0]
