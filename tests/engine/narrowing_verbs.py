"""Each way to aggregate refuses a function that would cut a number. Takes the C++ compiler."""

import re
import subprocess
import sys
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "engine/include"
WIDER = "returns a wider one"

START = """
#include <weir/aggregator.hpp>
#include <weir/streams.hpp>
using namespace std::chrono_literals;
using Key = std::string;
#define ZERO [] { return 0; }
#define ADD [](const auto&, const auto& value, auto sum) { return sum + value; }
#define KEEP [](const Key&, const auto&, auto sum) { return sum; }
void build(weir::KGroupedStream<Key, double> stream, weir::KGroupedTable<Key, double> table) {
  const auto sessions = stream.windowed_by(weir::session(1s));
"""
CASES = [
    ("stream.aggregate(ZERO, ADD)", WIDER),
    ('stream.windowed_by(weir::tumbling(1s)).aggregate(ZERO, ADD, "store")', WIDER),
    ("sessions.aggregate(ZERO, ADD, KEEP)", WIDER),
    ("sessions.aggregate(ZERO, KEEP, [](const Key&, int a, int b) { return a + b / 2.0; })", WIDER),
    ("stream.cogroup<int>(ADD)", WIDER),
    ("table.aggregate(ZERO, ADD, KEEP)", WIDER),
    ("table.aggregate(ZERO, KEEP, ADD)", WIDER),
    (
        "stream.aggregate([] { return 0.0; }, [](Key, double v, int a) { return a + v; })",
        "hold all",
    ),
    ("stream.aggregate(ZERO, [](const Key&, int v, int a) { return a + v; })", "for the value"),
    ("stream.reduce([](int a, int b) { return a + b; })", "of this reducer"),
    ("table.reduce(std::plus<>(), [](double a, float b) { return a - b; })", "of this reducer"),
    ("weir::AggregatorSpec<double, int>{.combine = [](int& a, int e) { a += e; }}", "`combine`"),
]


def main() -> None:
    source = START + "".join(f"  (void){call};\n" for call, _ in CASES) + "}\n"
    compiled = subprocess.run(
        [sys.argv[1], "-std=c++20", "-fsyntax-only", f"-I{INCLUDE}", "-xc++", "-"],
        input=source,
        capture_output=True,
        text=True,
        check=False,
    )
    errors = re.findall(r"error: (.*)", compiled.stderr)
    phrases = [phrase for _, phrase in CASES]
    found = [next((phrase for phrase in phrases if phrase in error), error) for error in errors]
    if sorted(found) != sorted(phrases):
        sys.exit(f"expected one error for each case, but found {found}\n{compiled.stderr}")


if __name__ == "__main__":
    main()
