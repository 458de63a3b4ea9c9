"""Which column of a table is what. Where two readings are possible, the user is asked."""

from collections import defaultdict
from fnmatch import fnmatchcase

from dredes_analysis.importers.reading import Question
from dredes_analysis.importers.tabular import headings
from dredes_analysis.importers.tabular.headings import SHARED, VALUES, meaning, statistic, words
from dredes_analysis.importers.tabular.table import Table
from dredes_analysis.store import plain_name

# In place of a heading: each row's number, or that of its stretch of rising time.
ROW, BLOCK = "@row", "@block"
POINTS = ("x", "solution", "position")  # where such a column holds lists of numbers


class Roles:
    """The headings of each role. Besides the public roles there are `best`, `min` and `max`."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.stated: set[str] = set()  # the user's headings or patterns that the table has
        self._headings: dict[str, list[str]] = defaultdict(list)
        self._taken: set[str] = set()

    def __contains__(self, role: str) -> bool:
        return bool(self._headings.get(role))

    def __getitem__(self, role: str) -> str:
        return self._headings[role][0]

    def all(self, role: str) -> list[str]:
        return self._headings.get(role, [])

    def items(self) -> list[tuple[str, list[str]]]:
        return [(role, found) for role, found in self._headings.items() if found]

    def has_any(self, *roles: str) -> bool:
        return any(role in self for role in roles)

    @property
    def has_value(self) -> bool:
        return self.has_any(*VALUES, "best", "min", "max", "runs", "algorithms")

    @property
    def free(self) -> list[str]:
        return [heading for heading in self.table.columns if heading not in self._taken]

    def give(self, role: str, *found: str) -> None:
        self._headings[role] += found
        self._taken.update(found)

    def offer(self, role: str, *found: str) -> None:
        """Give a role to those of some headings that are free, unless it is filled."""
        if role == "ignore" or role not in self:
            self.give(role, *(heading for heading in found if heading in self.free))

    def release(self, role: str) -> list[str]:
        found = self._headings.pop(role, [])
        self._taken.difference_update(found)
        return found

    def question(self, problem: str, *answers: tuple[str, str]) -> Question:
        listed = ", ".join(map(repr, self.table.columns))
        return Question(
            f"{problem}. The headings are {listed}",
            [{"columns": {role: [heading]}} for role, heading in answers],
        )


def stated_roles(table: Table, columns: dict[str, list[str]]) -> Roles:
    """The roles that the user gives. A heading may be a pattern, such as x*."""
    roles, folded = Roles(table), {heading: plain_name(heading) for heading in table.columns}
    for role, wanted in columns.items():
        for text in wanted:
            found = [text] if text in (*table.columns, ROW, BLOCK) else []
            if not found and role in SHARED:
                found = [h for h in roles.free if fnmatchcase(h.lower(), text.lower())]
                if role in ("runs", "algorithms"):  # so * leaves out the time and the summaries
                    found = [h for h in found if headings.role_of(h) in (None, "runs")]
            if not found and not text.startswith("@"):
                found = [h for h in roles.free if folded[h] == plain_name(text)][:1]
            roles.give(role, *found)
            roles.stated.update([text] * len(found))
    return roles


def find_roles(roles: Roles) -> None:
    """Give the remaining roles to the headings that name them."""
    if not roles.has_value:
        numbered = [heading for heading in roles.free if headings.run_number(heading) is not None]
        if len(numbered) > 1 and not any(meaning(heading) in VALUES for heading in roles.free):
            roles.give("runs", *numbered)
    is_value_stated = roles.has_value
    named = defaultdict(list)
    for heading in roles.free:
        named[meaning(heading)].append(heading)
    for role, found in named.items():
        if role and role not in roles and role not in ("f_generation", "f_best"):
            roles.give(role, _the_one(roles, role, found))
    _find_coordinates(roles)
    if not is_value_stated:
        _find_values(roles)
    if not roles.has_any("runs", "algorithms"):
        means = _statistics(roles, "mean")
        roles.offer("f_mean", *means[: len(means) == 1])


def _the_one(roles: Roles, role: str, found: list[str]) -> str:
    """A role's own name goes before its aliases."""
    if len(found) > 1:
        found = [heading for heading in found if words(heading) == role] or found
    if len(found) > 1 and role == "run":  # such as `trial` within `repetition`
        roles.give("run_id", *found[1:])
    elif len(found) > 1:
        subject = "the value" if role in VALUES else role
        problem = f"{roles.table.name}: {' and '.join(map(repr, found))} could each be {subject}"
        raise roles.question(problem, *((role, heading) for heading in found))
    return found[0]


def _find_coordinates(roles: Roles) -> None:
    """x0, x1, … or x, y, z, or a column of lists; likewise best_x0 and so on."""
    for role, kind in (("x", None), ("x_best", "best")):
        names = {
            subject: heading
            for heading in roles.free
            for found, subject in [statistic(heading)]
            if found == kind
        }
        numbered = sorted((place, names[n]) for n in names if (place := headings.coordinate(n)))
        if len({letter for (letter, _), _ in numbered}) == 1:
            roles.offer(role, *(heading for _, heading in numbered))
        elif lists := [names[n] for n in POINTS if n in names and roles.table.width(names[n])]:
            roles.offer(role, lists[0])
        elif "x" in names and roles.table.is_numeric(names["x"]):
            others = [h for h in roles.free if h not in (names["x"], names.get("y"))]
            # Beside x, y is the value only if nothing else can be.
            is_plane = roles.has_value or any(_numeric(roles, others))
            letters = "xyz" if is_plane else "x"
            roles.offer(role, *(names[letter] for letter in letters if letter in names))


def _find_values(roles: Roles) -> None:
    running = [heading for heading in roles.free if meaning(heading) == "f_best"]
    current = [heading for heading in roles.free if meaning(heading) == "f_generation"]
    bests = [heading for heading in _statistics(roles, "best") if heading not in running]
    running = running or list(filter(headings.is_running_best, bests))
    if running:
        roles.give("f_best", _the_one(roles, "f_best", running))
    elif bests := bests or _best_of_anything(roles, current):
        roles.give("best", _the_one(roles, "f_best", bests))
    rivals = _numeric(roles, [h for h in roles.free if words(h) in headings.OBJECTIVES])
    exact = [heading for heading in current if words(heading) == "f_generation"]
    if roles.has_value:
        alone = exact or (current if current == rivals else [])
        roles.offer("f_generation", *_numeric(roles, alone)[: len(alone) == 1])
    elif current:
        found = exact or list(dict.fromkeys(current + rivals))
        roles.give("f_generation", _the_one(roles, "f_generation", found))
    else:
        for extreme in ("min", "max"):
            if found := _statistics(roles, extreme):
                roles.give(extreme, _the_one(roles, "f_generation", found))


def _best_of_anything(roles: Roles, current: list[str]) -> list[str]:
    """Such as Best Distance, where no other column could be the value."""
    kinds = {heading: statistic(heading) for heading in _numeric(roles, roles.free)}
    bests = [heading for heading, (kind, _) in kinds.items() if kind == "best"]
    subjects = {kinds[heading][1] for heading in bests}
    others = [heading for heading, (_, subject) in kinds.items() if subject not in subjects]
    return [] if current or (len(bests) == 1 and others) else bests


def _statistics(roles: Roles, kind: str) -> list[str]:
    """The headings for a statistic of the objective. Its own name is known once it has a best."""
    own = {statistic(heading)[1] for heading in roles.all("best")}
    return [
        heading
        for heading in roles.free
        for found, subject in [statistic(heading)]
        if found == kind and (headings.is_objective(subject) or subject in own)
    ]


def _numeric(roles: Roles, found: list[str]) -> list[str]:
    return list(filter(roles.table.is_numeric, found))
