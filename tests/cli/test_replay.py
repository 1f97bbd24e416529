"""`weir replay`: exit statuses, the fields of --json, folders and seeds."""

import json

from command_case import FAILED, FLIGHTS, HELD, WRONG_INPUT, CommandCase, produce


def expect_count(count: int) -> object:
    return {"expect": {"topic": "out", "table": {"a": count}}}


class OneFileTest(CommandCase):
    def test_json_has_the_outputs_and_the_drops(self) -> None:
        file = self.scenario(produce("a", 0), produce(None, 3), produce("a", 5), expect_count(2))
        (result,) = self.weir_json(HELD, "replay", file)
        self.assertEqual(result["file"], file)
        self.assertIs(result["passed"], True)
        self.assertRegex(result["trace_hash"], r"^[0-9a-f]{16}$")
        self.assertEqual(result["dropped"], 1)
        self.assertEqual(list(result["outputs"]), ["out"])
        self.assertEqual(
            [(each["key"], each["value"], each["ts"]) for each in result["outputs"]["out"]],
            [("a", 1, 0), ("a", 2, 5)],
        )

    def test_the_flights_meet_their_airports(self) -> None:
        files = {topic: FLIGHTS / f"{topic}.jsonl" for topic in ("airports", "flights")}
        airports, flights = (
            [json.loads(line) for line in path.read_text().splitlines()] for path in files.values()
        )
        places = {each["key"]: "{city}, {state}".format(**each["value"]) for each in airports}
        feeds = [{"produce_file": {"path": str(files[topic]), "topic": topic}} for topic in files]
        (result,) = self.weir_json(HELD, "replay", self.scenario(*feeds, topology="flight-routes"))
        self.assertEqual(
            [
                (each["value"]["from"], each["value"]["to"])
                for each in result["outputs"]["flight-routes"]
            ],
            [(places[each["key"]], places[each["value"]["to"]]) for each in flights],
        )

    def test_the_flights_give_their_known_figures_on_one_partition(self) -> None:
        feed = {"produce_file": {"path": str(FLIGHTS / "flights.jsonl"), "topic": "flights"}}
        (result,) = self.weir_json(
            HELD, "replay", self.scenario(feed, topology="hourly-departures")
        )
        records = result["outputs"]["hourly-departures"]
        total = sum(record["value"] for record in records)
        self.assertEqual((result["dropped"], len(records), total), (21, 685, 1968))
        self.assertEqual(records[0]["key"], "MCI")
        self.assertEqual(records[0]["window"], [978_307_200_000, 978_310_800_000])

    def test_an_unmet_expectation_fails(self) -> None:
        file = self.scenario(produce("a", 1), expect_count(7))
        self.assertIn(f"FAIL {file}", self.weir(FAILED, "replay", file).stdout)
        (result,) = self.weir_json(FAILED, "replay", file)
        self.assertIs(result["passed"], False)
        self.assertIn("steps[1]", result["message"])
        self.assertEqual([each["value"] for each in result["outputs"]["out"]], [1])

    def test_a_fault_left_armed_fails(self) -> None:
        file = self.scenario(produce("a", 1), {"crash": {"instance": 0, "at": "before_commit"}})
        self.assertIn("still armed", self.weir(FAILED, "replay", file).stdout)

    def test_the_trace_stays_out_of_the_json(self) -> None:
        file = self.scenario(produce("a", 1))
        self.assertIn("commit", self.weir(HELD, "replay", file, "--trace").stderr)
        self.assertEqual(
            self.weir_json(HELD, "replay", file, "--trace"), self.weir_json(HELD, "replay", file)
        )


class WrongFileTest(CommandCase):
    def test_a_missing_file(self) -> None:
        self.assert_refused(["replay", "absent.json"], "absent.json")

    def test_a_file_that_is_not_json(self) -> None:
        self.assert_refused(["replay", self.write("cut.json", '{"format": 1,\n')], "cut.json")

    def test_a_later_format(self) -> None:
        self.assert_refused(["replay", self.scenario(format=2)], "format")

    def test_an_unknown_field_is_placed_and_the_nearest_one_named(self) -> None:
        file = self.scenario(produce("a", 1), {"crash": {"instance": 0, "disc": "lost"}})
        self.assert_refused(["replay", file], file, "steps[1]", "disc", "disk")


class FolderTest(CommandCase):
    def test_scenarios_are_found_at_any_depth_and_run_in_order(self) -> None:
        names = ["all/a.json", "all/deeper/b.json", "all/z.json"]
        for name in reversed(names):
            self.scenario(produce("a", 1), expect_count(1), name=name)
        self.write("all/notes.txt", "not a scenario")
        self.assertEqual([each["file"] for each in self.weir_json(HELD, "replay", "all")], names)

    def test_every_file_runs_and_the_worst_status_counts(self) -> None:
        self.scenario(produce("a", 1), expect_count(7), name="all/b.json")
        self.scenario(produce("a", 1), expect_count(1), name="all/c.json")
        self.assertIn("1 passed, 1 failed", self.weir(FAILED, "replay", "all").stdout)

        self.write("all/a.json", "{")
        results = self.weir_json(WRONG_INPUT, "replay", "all")
        self.assertEqual([each["passed"] for each in results], [False, False, True])

    def test_a_folder_without_scenarios_does_not_pass(self) -> None:
        self.write("none/notes.txt", "not a scenario")
        self.assert_refused(["replay", "none"], "none")


class SeedTest(CommandCase):
    def test_a_seed_gives_one_trace_in_any_process_and_another_seed_another(self) -> None:
        file = FLIGHTS / "exactly-once.json"
        first, again, other = (self.trace_hash(file, "--seed", seed) for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_the_flag_takes_the_place_of_the_files_seed(self) -> None:
        five, six = (
            self.scenario(produce("a", 1), name=f"{seed}.json", seed=seed, instances=3)
            for seed in (5, 6)
        )
        self.assertNotEqual(self.trace_hash(five), self.trace_hash(six))
        self.assertEqual(self.trace_hash(five, "--seed", 6), self.trace_hash(six))

    def trace_hash(self, *arguments: object) -> str:
        (result,) = self.weir_json(HELD, "replay", *arguments)
        return str(result["trace_hash"])
