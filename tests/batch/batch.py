"""Compares Weir with the batch evaluator on random cases. Exits with 1 if any differs."""

import argparse
import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from random import Random

from backlogs import random_backlog_case
from compare import Difference, compare
from evaluator import Evaluator, evaluator_of
from features import features_of, operator_name
from generator import random_case
from relations import Json, Undefined
from replay import replay
from shrink import shrink

CASES_PER_PROCESS = 100

# A case's number, the case, and how it differs.
Failure = tuple[int, Json, Difference]
Generator = Callable[[Random], Json]


@dataclass
class Totals:
    compared: int = 0
    failures: list[Failure] = field(default_factory=list)
    cases: Counter[str] = field(default_factory=Counter)
    with_results: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Totals") -> None:
        self.compared += other.compared
        self.failures += other.failures
        self.cases += other.cases
        self.with_results += other.with_results


def defined_evaluator(case: Json) -> Evaluator:
    """Raises Undefined unless the definitions fix the case's result."""
    evaluator = evaluator_of(case)
    evaluator.outputs()
    return evaluator


def defined_case(generate: Generator, seed: int, number: int) -> tuple[Json, Evaluator]:
    random = Random(f"{seed}/{number}")
    while True:
        with suppress(Undefined):
            case = generate(random)
            return case, defined_evaluator(case)


def difference_of(evaluator: Evaluator, line: Json) -> Difference | None:
    return compare(evaluator.outputs(), line, evaluator.has_late_records())


def run_cases(weir: str, generate: Generator, seed: int, numbers: range) -> Totals:
    cases = [defined_case(generate, seed, number) for number in numbers]
    lines = replay(weir, [case for case, _ in cases])
    totals = Totals(compared=len(cases))
    for number, (case, evaluator), line in zip(numbers, cases, lines, strict=True):
        if difference := difference_of(evaluator, line):
            totals.failures.append((number, case, difference))
        features = features_of(case, evaluator)
        totals.cases.update(features.keys())
        totals.with_results.update(name for name, has_results in features.items() if has_results)
    return totals


def judge(weir: str, cases: list[Json]) -> list[Difference | None]:
    defined: dict[int, Evaluator] = {}
    for index, case in enumerate(cases):
        with suppress(Undefined):
            defined[index] = defined_evaluator(case)
    lines = dict(zip(defined, replay(weir, [cases[index] for index in defined]), strict=True))
    return [difference_of(defined[i], lines[i]) if i in lines else None for i in range(len(cases))]


def scenario_text(case: Json, difference: Difference) -> str:
    """The case as a file that `weir replay` fails on, with a node or a step on each line."""
    expect = [{"expect": difference.expect}] if difference.expect else []
    scenario = {"comment": difference.message, **case, "steps": case["steps"] + expect}

    def text(value: Json) -> str:
        if not isinstance(value, list):
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in value) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{k}": {text(v)}' for k, v in scenario.items()) + "\n}\n"


def shrink_and_save(weir: str, folder: Path, seed: int, failure: Failure) -> str:
    number, case, difference = failure
    case, difference = shrink(case, difference, partial(judge, weir))
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{seed}-{number}.json"
    file.write_text(scenario_text(case, difference))
    evaluator = evaluator_of(case)
    nodes = [node for node in case["topology"] if node["op"] not in ("stream", "to_stream", "to")]
    operators = ", ".join(operator_name(node, evaluator) for node in nodes)
    return f"{difference.kind} ({operators}): {file}: {difference.message.splitlines()[0]}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", help="the weir command to judge")
    parser.add_argument("cases", type=int)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    parser.add_argument(
        "--backlog", action="store_true", help="long backlogs through repartitions, with faults"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="processes to use")
    parser.add_argument("--out", type=Path, default="counterexamples", help="where cases are saved")
    parser.add_argument("--save", type=int, default=10, help="how many to shrink and save")
    parser.add_argument("--fail-fast", action="store_true", help="stop at the first difference")
    arguments = parser.parse_args()
    if not shutil.which(arguments.weir):
        parser.error(f"cannot run {arguments.weir}")
    if arguments.cases < 1 or arguments.jobs < 1 or arguments.save < 0:
        parser.error("cases and --jobs must be at least 1, and --save at least 0")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    weir, seed, numbers = arguments.weir, arguments.seed, range(arguments.cases)
    slices = [numbers[i : i + CASES_PER_PROCESS] for i in numbers[::CASES_PER_PROCESS]]
    run = partial(run_cases, weir, random_backlog_case if arguments.backlog else random_case, seed)
    totals = Totals()
    with Pool(arguments.jobs) as pool:
        # Slices go out a few at a time, so that stopping early leaves no work half done.
        at_once = arguments.jobs if arguments.fail_fast else len(slices)
        for start in range(0, len(slices), at_once):
            for part in pool.imap(run, slices[start : start + at_once]):
                totals.add(part)
            if totals.failures:
                break
        saved = totals.failures[: min(arguments.save, 1) if arguments.fail_fast else arguments.save]
        reports = pool.map(partial(shrink_and_save, weir, arguments.out, seed), saved, chunksize=1)

    print(f"{'cases with':32}{'in all':>8}{'with results':>14}")
    for name, count in sorted(totals.cases.items()):
        print(f"{name:32}{count:8}{totals.with_results[name]:14}")
    for report in sorted(reports):
        print(report)
    for kind, count in Counter(failure[2].kind for failure in totals.failures).most_common():
        print(f"{kind}: {count}")
    print(f"{totals.compared} compared, {len(totals.failures)} differ")
    return 1 if totals.failures else 0


if __name__ == "__main__":
    sys.exit(main())
