"""The `upgrade` step of scenario files."""

import itertools
import json
from typing import Any

from command_case import FAILED, HELD, CommandCase, produce
from nodes import FILTER, OTHER, Node, counting, final_counts, tumbling
from stories import AT_LEAST_ONCE

NAMED = counting(store="counts")
FILTERED = counting(FILTER, store="counts")
GUARANTEES = ["exactly_once_v2", "at_least_once"]
KEYS = "abcdef"
ROLLING_WITH_LOSS = {"rolling": True, "version": "2", "accept_state_loss": ["counts"]}


def upgrade(topology: list[Node], **fields: object) -> dict[str, Any]:
    return {"upgrade": {"topology": topology, **fields}}


def one_of_each(value: int = 1, **fields: object) -> dict[str, Any]:
    return {"produce": [{"topic": "in", "key": key, "value": value} for key in KEYS], **fields}


def table(**counts: int) -> dict[str, Any]:
    return {"expect": {"topic": "out", "table": counts}}


class UpgradeTest(CommandCase):
    def replay(self, status: int, *steps: object, **fields: Any) -> Any:
        (result,) = self.weir_json(status, "replay", self.scenario(*steps, **fields))
        return result

    def on_clusters(self, status: int, *steps: object, **fields: Any) -> list[Any]:
        """On three instances, under both guarantees and several seeds."""
        results = []
        for guarantee, seed in itertools.product(GUARANTEES, range(4)):
            config = {"processing.guarantee": guarantee, "num.standby.replicas": seed % 2}
            cluster = {"instances": 3, "topics": {"in": {"partitions": 3}}, "config": config}
            results.append(self.replay(status, *steps, seed=seed, **cluster, **fields))
        return results

    def test_a_named_store_goes_on_under_the_new_code(self) -> None:
        for how in [{}, {"rolling": True, "version": "2"}]:
            self.on_clusters(
                HELD,
                one_of_each(0),
                one_of_each(settle=False),
                {"run": {"events": 20}, "settle": False},
                upgrade(FILTERED, **how),
                one_of_each(0),
                one_of_each(),
                table(**dict.fromkeys(KEYS, 3)),
                require=["deterministic"],
            )

    def test_an_unnamed_store_starts_again_only_if_that_is_accepted(self) -> None:
        before, after = [produce("a", 1), produce("a", 2)], [produce("a", 3), table(a=1)]
        name = "KSTREAM-AGGREGATE-STATE-STORE-0000000001"
        result = self.replay(FAILED, *before, upgrade(counting(FILTER)), topology=counting())
        self.assertIn(f"accept.state.loss={name}", result["message"])
        step = upgrade(counting(FILTER), accept_state_loss=[name])
        self.replay(HELD, *before, step, *after, topology=counting())

    def test_new_code_that_cannot_read_old_bytes_fails(self) -> None:
        sums = counting(store="counts", fn="sum")
        result = self.replay(FAILED, produce("a", 1), upgrade(NAMED), topology=sums)
        self.assertEqual(result["property"], "liveness")
        self.assertIn("changes its value serde from json to long", result["message"])

    def test_a_store_cannot_start_empty_while_old_instances_write_it(self) -> None:
        step = upgrade(counting(store="counts", fn="sum"), accept_state_loss=["counts"])
        self.on_clusters(HELD, one_of_each(), step, one_of_each(5), table(**dict.fromkeys(KEYS, 5)))
        step["upgrade"] |= {"rolling": True, "version": "2"}
        for result in self.on_clusters(FAILED, one_of_each(), step):
            self.assertIn("Stop them first", result["message"])

    def test_a_start_is_refused_just_where_check_upgrade_finds_a_loss(self) -> None:
        windows = [tumbling(10), tumbling(20), tumbling(10, grace=5), tumbling(10, retention=99)]
        topologies = [NAMED, FILTERED, OTHER + NAMED, counting(store="counts", fn="sum")]
        topologies += [counting(), counting(FILTER), final_counts(window=tumbling(10))]
        topologies += [counting(store="counts", window=window) for window in windows]
        topologies.append(counting(store="counts", window=tumbling(10), emit="on_close"))
        files = [
            self.write(f"{number}.json", json.dumps({"format": 1, "topology": nodes, "steps": []}))
            for number, nodes in enumerate(topologies)
        ]
        verdicts = set()
        for (old, old_file), (new, new_file) in itertools.permutations(
            zip(topologies, files, strict=True), 2
        ):
            with self.subTest(old=old, new=new):
                status = self.weir((HELD, FAILED), "check-upgrade", old_file, new_file).returncode
                self.replay(status, produce("a", 1), upgrade(new), topology=old)
                verdicts.add(status)
        self.assertEqual(verdicts, {HELD, FAILED})

    def test_two_versions_work_side_by_side(self) -> None:
        step = upgrade(FILTERED, instance=1, version="2")
        for result in self.on_clusters(HELD, one_of_each(), step, one_of_each(0)):
            counts = {record["key"]: record["value"] for record in result["outputs"]["out"]}
            self.assertEqual(set(counts.values()), {1, 2})

    def test_an_overlap_needs_another_version_and_the_same_tasks(self) -> None:
        for step, phrase in [
            (upgrade(FILTERED, rolling=True), "the same application.version"),
            (upgrade(OTHER + NAMED, rolling=True, version="2"), "only if their tasks match"),
            (upgrade(counting(store="new"), **ROLLING_WITH_LOSS), "only if their tasks"),
        ]:
            for result in self.on_clusters(FAILED, one_of_each(), step):
                self.assertEqual(result["property"], "liveness")
                self.assertIn(phrase, result["message"])

    def test_windows_keep_their_state_and_time_in_another_sub_topology(self) -> None:
        old = final_counts(window=tumbling(10))
        final = [{"key": "a", "window": [0, 10], "value": 1}]
        final.append({"key": "a", "window": [10, 20], "value": 2})
        results = self.on_clusters(
            HELD,
            produce("a", 1),
            produce("a", 12),
            upgrade(OTHER + final_counts(FILTER, window=tumbling(10))),
            produce("a", 2),
            produce("a", 13),
            {"produce": {"topic": "other", "key": "k", "value": 7}},
            {"advance_stream_time": {"to": 20}},
            {"expect": {"topic": "out", "records": final}},
            {"expect_dropped": {"count": 1}},
            topology=old,
        )
        self.assertEqual([record["value"] for record in results[0]["outputs"]["copy"]], [7])

    def test_a_longer_grace_reopens_a_window_and_is_no_failure(self) -> None:
        def holding(grace: int) -> list[Node]:
            return final_counts(window=tumbling(10, grace=grace, retention=99))

        steps = [produce("a", 1), produce("a", 12), upgrade(holding(5)), produce("a", 2)]
        result = self.replay(HELD, *steps, produce("a", 15), topology=holding(0))
        self.assertEqual([record["value"] for record in result["outputs"]["out"]], [1, 2])

    def test_windows_that_come_back_may_be_gone_from_the_brokers_or_from_a_disk(self) -> None:
        def keeping(retention: int, **fields: object) -> list[Node]:
            return counting(store="counts", window=tumbling(10, retention=retention), **fields)

        expire = {"delete_expired": {}}
        moved = [{"op": "stream", "topic": "other"}, *keeping(20)[1:]]
        for old, steps in [
            (keeping(20), [expire, upgrade(keeping(99))]),
            (keeping(99), [upgrade(keeping(20), instance=2, version="2"), expire]),
            (keeping(20), [upgrade(moved)]),
            (keeping(20), [expire, upgrade(keeping(20, emit="on_close"))]),
        ]:
            with self.subTest(steps):
                fill = [produce("a", 1), produce("a", 20)]
                config = {"accept.state.loss": "counts"}
                self.replay(HELD, *fill, *steps, topology=old, instances=3, config=config)

    def test_a_longer_retention_brings_back_what_the_changelog_still_has(self) -> None:
        old, new = (counting(store="counts", window=tumbling(10, retention=n)) for n in (20, 99))
        entries = [{"window": [0, 10]}, {"window": [50, 60]}]
        expect = {"expect_store": {"store": "counts", "entries": entries}}
        self.on_clusters(
            HELD, produce("a", 1), produce("a", 50), upgrade(new), expect, topology=old
        )

    def test_keys_that_change_their_task_are_found_after_the_upgrade(self) -> None:
        def to(partition: int) -> dict[str, Any]:
            return {"produce": {"topic": "in", "key": "a", "value": 1, "partition": partition}}

        steps = [to(0), upgrade(OTHER + FILTERED), to(1)]
        result = self.replay(FAILED, *steps, topics={"in": {"partitions": 2}})
        self.assertEqual(result["property"], "key_ownership")

    def test_the_results_before_the_upgrade_are_judged(self) -> None:
        crash = {"crash": {"instance": 0, "at": "before_commit"}}
        steps = [crash, produce("a", 1), {"start": {"instance": 0}}, upgrade(FILTERED)]
        result = self.replay(FAILED, *steps, require=["exactly_once"], config=AT_LEAST_ONCE)
        self.assertEqual(result["property"], "exactly_once")

    def test_an_internal_topic_with_other_partitions_stops_the_new_version(self) -> None:
        old, new = (counting({"op": "repartition", "partitions": n}, store="s") for n in (2, 3))
        result = self.replay(FAILED, produce("a", 1), upgrade(new), topology=old)
        self.assertIn("has 2 partitions, but the topology needs 3", result["message"])

    def test_an_instance_that_is_down_gets_the_new_code_when_it_starts(self) -> None:
        steps = [one_of_each(), {"crash": {"instance": 0}}, upgrade(FILTERED), one_of_each(0)]
        self.replay(HELD, *steps, {"start": {"instance": 0}}, table(**dict.fromkeys(KEYS, 1)))

    def test_an_input_that_is_read_again_does_not_bring_its_old_stream_time_back(self) -> None:
        window = {"type": "tumbling", "size": 10}
        count = [
            {"op": "aggregate", "fn": "count", "store": "w", "window": window, "emit": "on_close"},
            {"op": "to_stream"},
            {"op": "to", "topic": "out"},
        ]
        alone = [{"op": "stream", "topic": "a"}]
        both = [{"op": "stream", "topic": "b", "id": "b"}, *alone, {"op": "merge", "with": "b"}]

        def at(time: int) -> dict:
            return {"produce": {"topic": "a", "key": "k", "value": 1, "ts": time}}

        steps = [at(1), upgrade(alone + count), at(56), upgrade(both + count), at(2), at(70)]
        self.replay(HELD, *steps, {"expect_dropped": {"count": 1}}, topology=both + count)

    def test_what_cannot_be_judged_is_named(self) -> None:
        result = self.replay(HELD, produce("a", 1), upgrade(FILTERED), require=["result_deadline"])
        self.assertIn("result_deadline is not checked after an upgrade", result["warnings"])

    def test_steps_go_by_the_topology_of_their_time(self) -> None:
        step = upgrade(OTHER + counting(store="new"))
        early = {"produce": {"topic": "other", "value": 1}}
        self.assert_refused(["replay", self.scenario(early, step)], "steps[0]", "'other'")
        gone = {"expect_store": {"store": "counts", "entries": []}}
        self.assert_refused(["replay", self.scenario(step, gone)], "steps[1]", "no store 'counts'")
        file = self.scenario(step, early, produce("a", 1), topics={"other": {"partitions": 2}})
        self.weir(HELD, "replay", file)
        self.weir(HELD, "describe", file)
        self.weir(HELD, "explore", file, "--runs", 5)

    def test_a_wrong_step_is_refused_with_its_place(self) -> None:
        for step, phrase in [
            ({"upgrade": {}}, "steps[0].upgrade: the required field 'topology'"),
            (upgrade([{"op": "to"}]), "steps[0].upgrade.topology[0]"),
            (upgrade(NAMED, roling=True), "Did you mean 'rolling'?"),
        ]:
            self.assert_refused(["replay", self.scenario(step)], phrase)

    def test_a_report_leaves_such_a_run_out_and_explain_refuses_it(self) -> None:
        file = self.scenario(one_of_each(), upgrade(FILTERED), topology=NAMED)
        self.weir(HELD, "replay", file, "--report", "r.html")
        self.assertIn("is not drawn", (self.directory / "r.html").read_text())
        self.assert_refused(["replay", file, "--explain", "a"], "through an upgrade step")
