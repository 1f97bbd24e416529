"""The aggregate functions of docs/scenarios.md."""

from .expressions import evaluate, is_number
from .records import same

INITIAL = {"count": 0, "sum": 0, "list": []}


def extreme(choose, *values):
    candidates = [value for value in values if type(value) in (int, str)]
    return choose(candidates, key=lambda value: (isinstance(value, str), value), default=None)


def without_first(items, unwanted):
    index = next((i for i, item in enumerate(items) if same(item, unwanted)), len(items))
    return items[:index] + items[index + 1 :]


ADD = {
    "count": lambda so_far, _: so_far + 1,
    "sum": lambda so_far, item: so_far + item if is_number(item) else so_far,
    "min": lambda so_far, item: extreme(min, so_far, item),
    "max": lambda so_far, item: extreme(max, so_far, item),
    "last": lambda so_far, item: so_far if item is None else item,
    "list": lambda so_far, item: so_far if item is None else [*so_far, item],
}
SUBTRACT = {
    "count": lambda so_far, _: so_far - 1,
    "sum": lambda so_far, item: so_far - item if is_number(item) else so_far,
    "list": without_first,
}


class Fold:
    """An aggregate of None has seen nothing yet."""

    def __init__(self, node):
        self.name = node["fn"]
        self.of = node.get("of", "$value")

    def or_initial(self, so_far):
        return INITIAL.get(self.name) if so_far is None else so_far

    def add(self, so_far, key, value):
        return ADD[self.name](self.or_initial(so_far), evaluate(self.of, key, value))

    def subtract(self, so_far, key, value):
        return SUBTRACT[self.name](so_far, evaluate(self.of, key, value))

    def merge(self, earlier, later):
        earlier = self.or_initial(earlier)
        return earlier + later if self.name in INITIAL else ADD[self.name](earlier, later)
