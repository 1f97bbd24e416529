"""Decides whether a case that differs does so only by bugs of Kafka Streams that Weir lacks."""

from dataclasses import dataclass, field
from functools import cache

import model
from cases import make_case, records_of
from changelogs import TRANSLATIONS, Malformed
from comparison import (
    Difference,
    both_ran,
    first_difference,
    first_difference_between_ways,
    first_difference_from_model,
)
from forks import unaffected_parts


@dataclass(frozen=True)
class Verdict:
    difference: Difference | None = None
    # The fixes, translations and forks that were used. A known case needs each of them.
    rules: tuple = ()
    # Whether Weir has also run the case with no cluster.
    direct: bool = field(default=False, compare=False)

    @property
    def word(self):
        if self.difference:
            return "differ"
        return "known" if self.rules else "same"


def judge(engines, case):
    outcomes = []

    @cache
    def run(fixes):
        kafka, weir = engines.run(case, fixes)
        outcomes.append(weir)
        return kafka, weir

    verdict = judge_on_cluster(engines, case, run)
    between_ways = next(filter(None, map(first_difference_between_ways, outcomes)), None)
    return Verdict(verdict.difference or between_ways, verdict.rules, "direct" in outcomes[0])


def judge_on_cluster(engines, case, run):
    kafka, weir = run(())
    difference = first_difference(kafka, weir)
    if difference is None or not both_ran(kafka, weir):
        return Verdict(difference)
    fixes = tuple(kafka["fixes"])

    def difference_under(rules):
        return compare(case, rules, *run(tuple(fix for fix in fixes if fix in rules)))

    kafka, weir = run(fixes)
    # A fork compares the least, so it is the first to be done without.
    rules = (*dict.fromkeys(fork["rule"] for fork in kafka["forks"]), *TRANSLATIONS, *fixes)
    difference = difference_under(rules) or first_difference_from_model(
        model.run(case, kafka["feedback"]), weir
    )
    if difference:
        return Verdict(difference, rules)

    needed = needed_rules(rules, fixes, difference_under)
    if steps := [fork["step"] for fork in kafka["forks"] if fork["rule"] in needed]:
        # Only the total of drops is known, so the steps before the fork are run by themselves.
        start = make_case(case["topology"], records_of(case)[: min(steps)])
        difference = compare(start, TRANSLATIONS, *engines.run(start, fixes))
    return Verdict(difference, rules if difference else needed)


def compare(case, rules, kafka, weir):
    """The first difference that the translations and forks among `rules` leave."""
    try:
        for name, translate in TRANSLATIONS.items():
            if name in rules:
                kafka, weir = translate(case, kafka, weir)
    except Malformed as error:
        return Difference("internal", str(error))
    if forks := [fork for fork in kafka["forks"] if fork["rule"] in rules]:
        kafka, weir = unaffected_parts(forks, kafka, weir)
    return first_difference(kafka, weir)


def needed_rules(rules, fixes, difference_under):
    # Each other choice of fixes costs a run, and many cases need none.
    groups = [(rule,) for rule in rules if rule not in fixes] + [fixes] + [(fix,) for fix in fixes]
    for group in groups:
        others = tuple(rule for rule in rules if rule not in group)
        if others != rules and difference_under(others) is None:
            rules = others
    return rules
