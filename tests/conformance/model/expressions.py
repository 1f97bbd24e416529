"""EXPR, by the rules of docs/scenarios.md."""

import re

from .records import Windowed, plain, same


def is_number(value):
    return type(value) is int


def is_truthy(value):
    return value is not None and value is not False


def is_less(a, b):
    # Code points are in the order of their UTF-8 bytes.
    return type(a) is type(b) and type(a) in (int, str) and a < b


def remainder(a, b):
    if not (is_number(a) and is_number(b)) or b == 0:
        return None
    return abs(a) % abs(b) * (-1 if a < 0 else 1)


def words(value):
    found = re.findall("[A-Za-z0-9]+", value) if isinstance(value, str) else []
    return [word.lower() for word in found]


UNARY = {"not": lambda a: not is_truthy(a), "words": words}
BINARY = {
    "eq": same,
    "ne": lambda a, b: not same(a, b),
    "lt": is_less,
    "gt": lambda a, b: is_less(b, a),
    "add": lambda a, b: a + b if is_number(a) and is_number(b) else None,
    "mod": remainder,
    "concat": lambda a, b: plain(a) + plain(b),
}


def part_of(value, pointer):
    for token in pointer.split("/")[1:]:
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict):
            return None
        value = value.get(token.replace("~1", "/").replace("~0", "~"))
    return value


def evaluate(expression, key, value):
    if expression == "$key":
        return evaluate(expression, key.key, value) if isinstance(key, Windowed) else key
    if isinstance(expression, str) and expression.startswith("$value"):
        return part_of(value, expression)
    if isinstance(expression, dict) and len(expression) == 1:
        [(name, operand)] = expression.items()
        if name == "literal":
            return operand
        if name in UNARY:
            return UNARY[name](evaluate(operand, key, value))
        if name in BINARY:
            return BINARY[name](*(evaluate(each, key, value) for each in operand))
    return expression


def holds(expression, key, value):
    return is_truthy(evaluate(expression, key, value))


def new_key(expression, key, value):
    result = evaluate(expression, key, value)
    return None if result is None else plain(result)
