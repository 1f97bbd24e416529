"""The expressions of inline topologies, as far as the generator uses them."""

import json

from relations import Json, Key, plain_key

_encoder = json.JSONEncoder(separators=(",", ":"))


def compact(value: Json) -> str:
    return _encoder.encode(value)


def evaluate(expression: Json, key: Key, value: Json) -> Json:
    if expression == "$key":
        return plain_key(key)
    if isinstance(expression, str) and expression.startswith("$value"):
        for index in map(int, expression.split("/")[1:]):
            value = value[index] if isinstance(value, list) and index < len(value) else None
        return value
    if not isinstance(expression, dict):
        return expression
    ((operator, operands),) = expression.items()
    a, b = (evaluate(operand, key, value) for operand in operands)
    if operator in ("eq", "ne"):
        return (a == b) == (operator == "eq")
    numbers = isinstance(a, int) and isinstance(b, int)
    if operator == "lt":
        return numbers and a < b
    if operator == "add":
        return a + b if numbers else None
    if operator == "mod":
        return a % b if numbers and b else None
    raise ValueError(f"unknown operator '{operator}'")


def accepts(expression: Json, key: Key, value: Json) -> bool:
    result = evaluate(expression, key, value)
    return result is not None and result is not False


def new_key(expression: Json, key: Key, value: Json) -> Key:
    result = evaluate(expression, key, value)
    return result if result is None or isinstance(result, str) else compact(result)


def reads(expression: Json, variable: str) -> bool:
    return variable in str(expression)
