"""Decides whether a case that differs does so only by bugs of Kafka Streams that Weir lacks."""

from typing import NamedTuple

import model
from comparison import Difference, first_difference, first_difference_from_model


class Verdict(NamedTuple):
    difference: Difference | None = None
    # The mends of java/Mend.java that Kafka Streams ran with. A known case needs each of them.
    mends: tuple = ()

    @property
    def word(self):
        if self.difference:
            return "differ"
        return "known" if self.mends else "same"


def judge(engines, case):
    kafka, weir = engines.run(case)
    difference = first_difference(kafka, weir)
    if difference is None or not kafka.get("mends"):
        return Verdict(difference)

    mends = tuple(kafka["mends"])
    kafka, weir = engines.run(case, mends)
    difference = first_difference(kafka, weir) or first_difference_from_model(
        model.run(case, kafka["feedback"]), weir
    )
    return Verdict(difference, mends if difference else needed(engines, case, mends))


def needed(engines, case, mends):
    for mend in mends:
        others = tuple(each for each in mends if each != mend)
        if others and first_difference(*engines.run(case, others)) is None:
            mends = others
    return mends
