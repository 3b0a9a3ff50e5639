"""The processor time that a comparison of two libraries may take."""

import time

SECONDS = 3.0  # for one question, with all of its pieces
_SHARED_SECONDS = 8.0
_OWN_SECONDS = 0.1


class Budget:
    """One deadline for many questions. Each has a little time that no other can use up."""

    def __init__(self, questions: int) -> None:
        self._left = questions
        self._deadline = time.thread_time() + _SHARED_SECONDS + _OWN_SECONDS * questions

    def next_question(self) -> float:
        """The seconds that it may take."""
        self._left -= 1
        spare = self._deadline - time.thread_time() - _OWN_SECONDS * self._left
        return min(max(spare, _OWN_SECONDS), SECONDS)
