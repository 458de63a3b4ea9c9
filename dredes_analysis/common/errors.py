"""The error that dredes raises for anything a user can mend."""

import difflib
from collections.abc import Iterable

MOST_CHOICES_LISTED = 24


class DredesError(ValueError):
    """Bad input or a bad archive. The message says what was wrong and what would work."""


class Failure(DredesError):
    """The work broke (damage, a full disk, a lost worker), as opposed to not applying."""


def did_you_mean(word: object, choices: Iterable[object]) -> str:
    """The end of an error message: the nearest valid choice, or else a list of them."""
    names = [str(choice) for choice in choices]
    by_folded_name = {name.casefold(): name for name in names}
    if nearest := difflib.get_close_matches(str(word).casefold(), by_folded_name, n=1, cutoff=0.7):
        return f"; did you mean {by_folded_name[nearest[0]]!r}?"
    more = ", …" if len(names) > MOST_CHOICES_LISTED else ""
    return f"; choose from {', '.join(names[:MOST_CHOICES_LISTED])}{more}" if names else ""
