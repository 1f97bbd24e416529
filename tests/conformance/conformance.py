"""The body of scripts/conformance. Its first argument is the folder for differing cases."""

import json
import os
import sys
from collections import Counter
from pathlib import Path

import features
from cases import case_text, random_case, read_case
from comparison import first_difference
from engines import Engines
from known import unexplained_difference, with_null_initializers
from shrinking import shrink

# Shrinking takes seconds, and one bug tends to show in many cases.
MOST_CASES_TO_SHRINK = 5


def chosen_features():
    listed = os.environ.get("WEIR_CONFORMANCE_FEATURES")
    if not listed:
        return features.SUPPORTED
    unknown = set(listed.split(",")) - {*features.SUPPORTED, *features.PLANNED}
    if unknown:
        raise ValueError(f"unknown features: {', '.join(sorted(unknown))}")
    return (*features.SUPPORTED, *listed.split(","))


def named_cases(arguments):
    if not arguments[0].isdigit():
        return [(Path(file).stem, read_case(Path(file))) for file in arguments]
    if len(arguments) > 2 or int(arguments[0]) == 0:
        raise ValueError("expected a number of cases above 0, and at most a seed after it")
    first, chosen = int(arguments[1]) if arguments[1:] else 0, chosen_features()
    seeds = range(first, first + int(arguments[0]))
    return ((f"seed-{seed}", random_case(seed, chosen)) for seed in seeds)


def judge(engines, case):
    """The verdict, "same", "known" or "differ", and the first difference that is not known."""
    outcomes = engines.run(case)
    if first_difference(*outcomes) is None:
        return "same", None
    difference = unexplained_difference(*outcomes)
    if difference:
        difference = unexplained_difference(*engines.run(case, with_null_initializers(case)))
    return "differ" if difference else "known", difference


def smallest(engines, case, kind):
    def still_differs(smaller):
        verdict, difference = judge(engines, smaller)
        return verdict == "differ" and difference.kind == kind

    return shrink(case, still_differs)


def save(engines, case, path):
    kafka, weir = engines.run(case, with_null_initializers(case))
    words = unexplained_difference(kafka, weir).words
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(case_text(case, words), encoding="utf-8")
    outcomes = json.dumps({"kafka_streams": kafka, "weir": weir}, indent=1)
    path.with_suffix(".outcomes").write_text(outcomes, encoding="utf-8")
    print(f"{path}: {words}", flush=True)


def compare(engines, cases, folder):
    """Returns the exit status."""
    verdicts = Counter()
    for name, case in cases:
        verdict, difference = judge(engines, case)
        verdicts[verdict] += 1
        if verdict == "differ":
            if verdicts["differ"] <= MOST_CASES_TO_SHRINK:
                case = smallest(engines, case, difference.kind)
            save(engines, case, folder / f"{name}.json")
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
