"""The group's offsets are gone, or the records that they point at are."""

from defaults_case import COUNT, HOUR, HOURLY_COUNT, TO_STREAM, DefaultsCase, now


class DeletedOffsetsTest(DefaultsCase):
    def delete_offsets(self):
        self.cluster.delete_group(self.application)
        self.assertEqual(set(self.cluster.committed_offsets(self.input)), {0})

    def test_nothing_is_counted_twice(self):
        self.create_topics(partitions=2)
        scenario = self.scenario({**COUNT, "by": "$value"}, TO_STREAM)
        self.send("aab", partition=0)
        self.send("bc", partition=1)
        first = self.start(scenario)
        self.wait_until(lambda: self.last_counts() == self.sent, "all is counted")
        self.assertEqual(first.terminate(), 0, first.log())
        self.delete_offsets()
        self.send("acz", partition=0)
        self.send("y", partition=1)
        self.start(scenario)
        self.wait_until(lambda: {"y", "z"} <= self.last_counts().keys(), "the rest is counted")
        self.assertEqual(self.last_counts(), self.sent)

    def test_without_their_copy_the_start_is_refused(self):
        self.create_topics()
        scenario = self.scenario(COUNT, TO_STREAM)
        self.send("a")
        self.run_to_the_end(scenario)
        self.delete_offsets()
        self.cluster.delete_topic(f"{self.application}-weir-offsets")
        self.assert_fails(self.start(scenario), 2, self.input, "--reset-offsets")
        self.assertEqual(self.values(), [1])

    def test_a_closed_window_stays_closed(self):
        self.create_topics()
        scenario, then = self.scenario(HOURLY_COUNT, TO_STREAM), now() - 5 * HOUR
        self.send("a", timestamp=then)
        self.send("b")
        self.run_to_the_end(scenario)
        self.delete_offsets()
        self.send("a", timestamp=then)
        self.run_to_the_end(scenario, state="another disk")
        self.assertEqual(self.values(), [1, 1])


class GapTest(DefaultsCase):
    def setUp(self):
        super().setUp()
        self.create_topics()
        self.send("ab")
        self.run_to_the_end(self.scenario())
        self.send("cde")
        self.cluster.delete_before(self.input, 4)

    def test_it_stops_the_application_and_is_named(self):
        instance = self.start(self.scenario())
        self.assert_fails(instance, 1, self.input, "offsets 2 to 3", "auto.offset.reset")
        self.assertEqual(self.values(), ["a", "b"])

    def test_it_is_passed_if_the_user_has_set_auto_offset_reset(self):
        log = self.run_to_the_end(self.scenario(), {"auto.offset.reset": "earliest"})
        self.assertIn("offsets 2 to 3", log)
        self.assertEqual(self.values(), ["a", "b", "e"])
