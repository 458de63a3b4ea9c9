"""Numbers and lists as a sentence needs them."""

from collections.abc import Iterable

MOST_LISTED = 8


def listed(items: Iterable[object], last: str = " and ") -> str:
    """'a', 'a and b', 'a, b and c'. A long list ends with a count of the rest."""
    names = [str(item) for item in items]
    if len(names) > MOST_LISTED + 1:
        names[MOST_LISTED:] = [f"{len(names) - MOST_LISTED} more"]
    return last.join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def grouped(names: Iterable[str], keys: Iterable[str], form: str = "{names} ({key})") -> str:
    """'a and b (x); c (y)': the names that share each key."""
    groups: dict[str, list[str]] = {}
    for name, key in zip(names, keys, strict=True):
        groups.setdefault(key, []).append(name)
    parts = [form.format(names=listed(members), key=key) for key, members in groups.items()]
    if len(parts) > MOST_LISTED + 1:
        rest = sum(map(len, list(groups.values())[MOST_LISTED:]))
        parts[MOST_LISTED:] = [f"and {rest} more"]
    return "; ".join(parts)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def extremes(ends: Iterable[str]) -> str:
    low, high = ends
    return f"is {low}" if low == high else f"ranges from {low} to {high}"
