"""The decisions that make one candidate, recorded so that a search can vary them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

Option = TypeVar("Option", bound=Hashable)


class Choices:
    """Algorithms and targets ask here wherever there is more than one right way to go on."""

    def __init__(self, preferred: Mapping[str, Hashable] | None = None) -> None:
        self.preferred = preferred or {}
        self.offered: dict[str, dict[Hashable, None]] = {}
        self.made: dict[str, Hashable] = {}

    def pick(self, name: str, options: Sequence[Option]) -> Option:
        """The preferred option if it is on offer, or else the first."""
        wanted = self.preferred.get(name)
        is_offered = name in self.preferred and wanted in options
        choice = options[options.index(wanted)] if is_offered else options[0]
        if len(options) > 1:
            self.offered.setdefault(name, {}).update(dict.fromkeys(options))
            if is_offered or name not in self.made:
                self.made[name] = choice
        return choice
