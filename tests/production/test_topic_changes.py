"""Topics that gain partitions, or are deleted and created again, under a running application."""

import json
import signal

from cluster import Record
from defaults_case import COUNT, TO_STREAM, DefaultsCase, now


class MorePartitionsTest(DefaultsCase):
    def test_a_stateless_application_takes_them_up(self):
        self.create_topics()
        scenario = self.scenario({"op": "repartition"})
        instances = [self.start(scenario, state=disk) for disk in "ab"]
        self.send("a")
        self.wait_for_values(1)
        self.cluster.grow_topic(self.input, 3)
        self.send("bc", partition=1)
        self.send("d", partition=2)
        self.send("e")
        self.assertCountEqual(self.wait_for_values(5), "abcde")
        for instance in instances:
            self.assertEqual(instance.terminate(), 0, instance.log())
        self.assertCountEqual(self.values(), "abcde")

    def test_a_stateful_application_stops_and_names_the_way_on(self):
        self.create_topics()
        instance = self.start(self.scenario(COUNT, TO_STREAM))
        self.send("a")
        self.wait_until_committed(self.input)
        self.cluster.grow_topic(self.input, 2)
        self.send("a", partition=1)
        self.assert_fails(instance, 2, f"'{self.input}' has gone from 1 to 2", "weir reset")
        self.assertEqual(self.values(), [1])

    def test_an_old_and_a_new_instance_put_a_key_in_one_partition_of_an_output(self):
        self.create_topic(self.input, 2)
        self.create_topic(self.output, 1)
        keys = [f"key{n}" for n in range(20)]
        self.start(self.scenario(), state="old")
        self.send(["early"])
        self.wait_for_values(1)
        self.cluster.grow_topic(self.output, 5)
        self.start(self.scenario(), state="new").wait_for_log("is running, after restoring")
        for partition in (0, 1):
            self.send(keys, partition)
        self.assertCountEqual(self.wait_for_values(41), ["early", *keys, *keys])
        places = {(record.key, record.partition) for record in self.cluster.read(self.output)}
        self.assertEqual(len(places), 21)
        self.assertEqual({partition for _, partition in places}, set(range(5)))

    def join_with_a_global_table(self):
        self.create_topics()
        table = f"table-{self.application}"
        self.create_topic(table, config={"cleanup.policy": "compact"})
        return table, self.scenario(
            {"id": "left", "op": "filter", "where": True},
            {"id": "rows", "op": "global_table", "topic": table},
            {"op": "join", "type": "left", "from": "left", "with": "rows"},
        )

    def test_a_moved_key_has_its_newer_row_whatever_lies_before_the_older(self):
        table, scenario = self.join_with_a_global_table()
        then = now() - 1000
        ahead = [Record(b"%d" % key, b"0", now()) for key in range(10_000)]
        self.cluster.produce(table, [*ahead, Record(b"a", b'"old"', then)])
        self.cluster.grow_topic(table, 2)
        self.cluster.produce(table, [Record(b"a", b'"new"', then + 1, 1)])
        self.send("a")
        self.start(scenario)
        self.assertEqual(self.wait_for_values(1), [["a", "new"]])

    def test_a_global_table_takes_them_up_and_follows_a_new_topic(self):
        table, scenario = self.join_with_a_global_table()
        self.cluster.produce(table, [Record(b"a", b'"old"', now() - 1)])
        self.start(scenario)
        self.send("a")
        self.assertEqual(self.wait_for_values(1), [["a", "old"]])
        self.cluster.grow_topic(table, 2)
        self.cluster.produce(table, [Record(key, b'"new"', now(), 1) for key in (b"a", b"b")])
        self.send("ab")
        self.assertEqual(self.wait_for_values(3)[1:], [["a", "new"], ["b", "new"]])

        self.cluster.delete_topic(table)
        self.cluster.create_topic(table, 1, {})
        self.cluster.produce(table, [Record(key, b'"anew"', now()) for key in (b"b", b"c", b"d")])
        self.send("ab")
        self.assertEqual(self.wait_for_values(5)[3:], [["a", None], ["b", "anew"]])


class RecreatedOutputTest(DefaultsCase):
    def test_it_gets_what_comes_afterwards(self):
        self.create_topics()
        self.start(self.scenario())
        self.send("ab")
        self.wait_for_values(2)
        self.cluster.delete_topic(self.output)
        self.cluster.create_topic(self.output, 1, {})
        self.send("cd")
        self.assertEqual(self.wait_for_values(2), ["c", "d"])


class RecreatedInputTest(DefaultsCase):
    def setUp(self):
        super().setUp()
        self.create_topics()
        self.old = [f"old{n}" for n in range(10)]
        self.new = [f"new{n}" for n in range(25)]
        self.instance = self.start_with_probes(self.scenario())
        self.send(self.old)
        self.wait_until_committed(self.input)

    def recreate(self):
        self.cluster.delete_topic(self.input)
        self.cluster.create_topic(self.input, 1, {})
        self.cluster.produce(
            self.input, [Record(b"k", json.dumps(each).encode(), now()) for each in self.new]
        )

    def assert_all_is_read_once(self):
        self.wait_until(lambda: self.new[-1] in self.values(), "the last record has come out")
        self.assertEqual(self.values(), self.old + self.new)

    def test_it_is_read_from_its_start_though_it_has_passed_the_old_offset(self):
        self.instance.send(signal.SIGSTOP)
        self.recreate()
        self.instance.send(signal.SIGCONT)
        self.assert_all_is_read_once()

    def test_it_is_read_from_its_start_after_a_stop(self):
        self.assertEqual(self.instance.terminate(), 0, self.instance.log())
        self.recreate()
        self.start(self.scenario())
        self.assert_all_is_read_once()

    def test_meanwhile_the_log_names_it_and_the_instance_is_not_ready(self):
        self.wait_for_readiness(self.instance, 200)
        self.cluster.delete_topic(self.input)
        self.instance.wait_for_log(f"waiting for input topic '{self.input}'")
        self.wait_for_readiness(self.instance, 503)
        self.recreate()
        self.assert_all_is_read_once()
