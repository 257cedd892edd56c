"""The choices for one kernel."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)
        # A nest with many oddities is refused for the first, which tests none of the others.
        self._oddness = self.pick([0.04, 0.1, 0.1, 0.25])

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def odd(self, weight: float = 1) -> bool:
        """Whether to do something unusual here."""
        return self.chance(self._oddness * weight)

    def pick(self, options: Sequence[T]) -> T:
        return self._random.choice(options)

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self._random.sample(items, len(items))
