"""The body of scripts/conformance. Its first argument is the folder for differing cases."""

import json
import sys
from collections import Counter
from pathlib import Path

from cases import case_text, random_case, read_case
from engines import Engines
from known import judge
from shrinking import shrink

# Shrinking takes seconds, and one bug tends to show in many cases.
MOST_CASES_TO_SHRINK = 5


def named_cases(arguments):
    if not arguments[0].isdigit():
        return [(Path(file).stem, read_case(Path(file))) for file in arguments]
    if len(arguments) > 2 or int(arguments[0]) == 0:
        raise ValueError("expected a number of cases above 0, and at most a seed after it")
    first = int(arguments[1]) if arguments[1:] else 0
    seeds = range(first, first + int(arguments[0]))
    return ((f"seed-{seed}", random_case(seed)) for seed in seeds)


def smallest(engines, case, kind):
    def still_differs(smaller):
        difference = judge(engines, smaller).difference
        return difference is not None and difference.kind == kind

    return shrink(case, still_differs)


def save(engines, case, path):
    verdict = judge(engines, case)
    difference, rules = verdict.difference, verdict.rules
    kafka, weir = engines.run(case, rules)
    words = difference.words + (f" (under the rules {', '.join(rules)})" if rules else "")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(case_text(case, words), encoding="utf-8")
    outcomes = json.dumps({"kafka_streams": kafka, "weir": weir}, indent=1)
    path.with_suffix(".outcomes").write_text(outcomes, encoding="utf-8")
    print(f"{path}: {words}", flush=True)


def compare(engines, cases, folder):
    """Returns the exit status."""
    verdicts, rules = Counter(), Counter()
    direct = 0
    for name, case in cases:
        verdict = judge(engines, case)
        verdicts[verdict.word] += 1
        direct += verdict.direct
        if verdict.difference is None:
            rules.update(verdict.rules)
            continue
        if verdicts["differ"] <= MOST_CASES_TO_SHRINK:
            case = smallest(engines, case, verdict.difference.kind)
        save(engines, case, folder / f"{name}.json")
    for rule, count in rules.most_common():
        print(f"{count} known by {rule}")
    print(f"{direct} also run directly")
    print(f"{verdicts.total()} compared, {verdicts['differ']} differ, {verdicts['known']} known")
    return 1 if verdicts["differ"] else 0


def main(folder, *arguments):
    try:
        cases = named_cases(arguments)
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    with Engines() as engines:
        return compare(engines, cases, Path(folder))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
