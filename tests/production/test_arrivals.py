"""A backlog on six partitions loses no on-time flight behind a repartition, despite a SIGKILL."""

import unittest

from arrivals import GRACE, HOUR, INSTANCES, SETTINGS, Arrivals, backlog, bounds_of
from broker_case import BrokerCase
from cluster import Record


class BoundsTest(unittest.TestCase):
    def test_a_flight_is_late_only_by_its_own_partition(self) -> None:
        closes = HOUR + GRACE
        times = [(0, closes - 1), (0, 5), (1, closes), (0, 6), (1, 7)]
        bounds = bounds_of([Record(b"", b'{"to": "LAX"}', ts, place) for place, ts in times])
        self.assertEqual(bounds.on_time, {("LAX", 0): 2, ("LAX", HOUR): 2})
        self.assertEqual(bounds.all, {("LAX", 0): 3, ("LAX", HOUR): 2})


class ArrivalsTest(BrokerCase):
    def test_no_flight_that_is_on_time_is_lost(self) -> None:
        run = Arrivals(self.cluster, self.application, self.wait_until)
        for topic, partitions in run.topics.items():
            self.create_topic(topic, partitions)
        flights = backlog()
        bounds = bounds_of(flights)
        self.cluster.produce(run.input, flights)

        subject = [str(run.write_scenario(self.directory))]
        instances = [self.start(subject, SETTINGS, f"state-{n}") for n in range(INSTANCES)]
        left = run.kill_in_mid_run(instances, sign_of_work="is running")
        counts = run.final_counts(bounds)

        print(f"{len(flights)} flights, {bounds.on_time.total()} on time, {left} left at the kill")
        self.assertEqual((bounds.on_time - counts).total(), 0, "on-time flights are lost")
        self.assertEqual((counts - bounds.all).total(), 0, "flights are counted twice")
