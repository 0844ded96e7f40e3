"""The epoch and the place to resume from, shared between a torch dataset and its copies in workers."""

import torch

MOST_WORKERS = 1024
_EPOCH, _RESUME_AT, _RESUME_WORKERS, _BEGAN_AT, _WORKERS, _FIELDS = range(6)


class Progress:
    """Lives in shared memory, as persistent workers would otherwise never see `set_epoch`."""

    def __init__(self) -> None:
        # After the fields comes a flag for each worker, set while it has yet to resume.
        self._values = torch.zeros(_FIELDS + MOST_WORKERS, dtype=torch.int64, device="cpu")
        self._values.share_memory_()  # type: ignore[no-untyped-call]
        self.reset(0)

    def __setstate__(self, state: dict[str, torch.Tensor]) -> None:
        self._values = state["_values"]
        self._values.share_memory_()  # type: ignore[no-untyped-call]

    @property
    def epoch(self) -> int:
        return int(self._values[_EPOCH])

    @property
    def resume_point(self) -> tuple[int, int]:
        """The step at which the last `reset` left the epoch, and the number of workers that it presumes."""
        return int(self._values[_RESUME_AT]), int(self._values[_RESUME_WORKERS])

    @property
    def began_at(self) -> int:
        """The first step of the latest pass."""
        return int(self._values[_BEGAN_AT])

    @property
    def workers(self) -> int:
        """The number of worker processes of the latest pass."""
        return int(self._values[_WORKERS])

    def reset(self, epoch: int, step: int = 0, workers: int = 1) -> None:
        self._values[:_FIELDS] = torch.tensor([epoch, step, workers, 0, 0], device="cpu")
        self._values[_FIELDS:] = int(step > 0)

    def begin(self, worker: int, workers: int, *, in_worker: bool) -> int:
        """The step of the whole rank at which a new pass starts. Only the first pass after a reset resumes."""
        if workers > MOST_WORKERS:
            raise ValueError(f"Invalid num_workers: {workers} (must be <= {MOST_WORKERS})")
        step, presumed = self.resume_point if self._values[_FIELDS + worker] else (0, workers)
        check_workers(presumed, workers)
        self._values[_FIELDS + worker] = 0
        self._values[_FIELDS + workers :] = 0
        self._values[_BEGAN_AT], self._values[_WORKERS] = step, workers if in_worker else 0
        return step


def check_workers(saved: int, workers: int) -> None:
    if saved != workers:
        before = "0 or 1" if saved == 1 else saved
        raise ValueError(
            f"Cannot resume in mid-epoch: the state was saved with num_workers={before}, which has changed"
        )
