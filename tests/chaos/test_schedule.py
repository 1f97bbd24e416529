"""What scripts/chaos promises of its faults."""

import itertools
import unittest

from schedule import Kind, schedule


class ScheduleTest(unittest.TestCase):
    def test_the_seed_decides_it(self) -> None:
        self.assertEqual(schedule(54, seed=1), schedule(54, seed=1))
        self.assertNotEqual(schedule(54, seed=1), schedule(54, seed=2))

    def test_a_shorter_one_is_the_start_of_a_longer_one(self) -> None:
        self.assertEqual(schedule(8, seed=1), schedule(54, seed=1)[:8])

    def test_the_short_form_has_every_kind(self) -> None:
        for seed in range(20):
            self.assertCountEqual([fault.kind for fault in schedule(len(Kind), seed)], Kind)

    def test_the_number_of_instances_strays_by_one_at_most(self) -> None:
        change = {Kind.SCALE_UP: 1, Kind.SCALE_DOWN: -1}
        sizes = itertools.accumulate(change.get(fault.kind, 0) for fault in schedule(600, seed=0))
        self.assertEqual(set(sizes), {-1, 0, 1})
