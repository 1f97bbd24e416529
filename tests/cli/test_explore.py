"""`weir explore`: what it reports, and the counterexamples that it writes."""

import json
import os
import pty
import signal
import subprocess
from pathlib import Path

from command_case import FAILED, HELD, CommandCase, produce
from nodes import counting

EXAMPLES = ("word-count", "hourly-departures")
AT_LEAST_ONCE = ("-X", "processing.guarantee=at_least_once")
EXACTLY_ONCE = ("-X", "processing.guarantee=exactly_once_v2")
REQUIRE_EXACTLY_ONCE = ("--require", "exactly_once", "--runs", 100)


class HoldingTest(CommandCase):
    def test_json_counts_runs_records_and_faults(self) -> None:
        file = self.scenario(produce("a", 1), produce("b", 2), produce("a", 3), instances=2)
        (result,) = self.weir_json(HELD, "explore", file, *EXACTLY_ONCE, "--runs", 30)
        self.assertIs(result["passed"], True)
        self.assertEqual((result["runs"], result["records"]), (30, 90))
        self.assertIsInstance(result["seconds"], float)
        self.assertGreater(result["virtual_seconds"], 0)
        self.assertGreater(result["faults"]["crash"], 0)
        self.assertNotIn("counterexample", result)
        self.assertEqual([path.name for path in self.directory.iterdir()], [file])

    def test_the_examples_keep_the_guarantee_that_they_are_given(self) -> None:
        for topology in EXAMPLES:
            for guarantee in (AT_LEAST_ONCE, EXACTLY_ONCE):
                with self.subTest(topology=topology, guarantee=guarantee):
                    arguments = ("--topology", topology, *guarantee, "--runs", 10)
                    output = self.weir(HELD, "explore", *arguments).stdout
                    self.assertIn("All properties held", output)

    def test_it_says_what_it_reached_and_what_it_never_did(self) -> None:
        arguments = ("--topology", "five-minute-counts", "--without", "pause", "--runs", 60)
        (result,) = self.weir_json(HELD, "explore", *arguments)
        self.assertGreater(result["reached"]["windows_closed"], 0)
        self.assertGreater(result["reached"]["late_drops"], 0)
        self.assertEqual((result["reached"]["joins_matched"], result["faults"]["pause"]), (0, 0))

        output = self.weir(HELD, "explore", self.scenario(produce(None, 1)), "--runs", 5).stdout
        self.assertIn("warning: nothing was ever written to topic 'out'", output)

    def test_a_time_limit_ends_a_search_that_has_no_other_end(self) -> None:
        (result,) = self.weir_json(HELD, "explore", "--topology", "word-count", "--time", "200ms")
        self.assertGreater(result["runs"], 0)

    def test_a_terminal_shows_progress_and_ctrl_c_leaves_a_result_and_no_process(self) -> None:
        terminal, device = pty.openpty()
        self.addCleanup(os.close, terminal)
        weir = Path(os.environ["WEIR_BIN"]).resolve()
        flags = ["--topology", "word-count", "--time", "10m", "--jobs", "2", "--json"]
        with subprocess.Popen(
            [weir, "explore", *flags], stdout=subprocess.PIPE, stderr=device, start_new_session=True
        ) as process:
            os.close(device)
            shown = b""
            while b"a second" not in shown:
                shown += os.read(terminal, 100)
            os.killpg(process.pid, signal.SIGINT)
            result = json.loads(process.communicate()[0])
        self.assertEqual(process.returncode, 130)
        self.assertEqual((result["passed"], result["interrupted"]), (True, True))
        self.assertRaises(ProcessLookupError, os.killpg, process.pid, 0)

    def test_a_wrong_flag_is_refused(self) -> None:
        explore = ["explore", "--topology", "word-count"]
        self.assert_refused([*explore, "--without", "fire"], "--without", "'fire'", "crash")
        self.assert_refused([*explore, "--time", "soon"], "--time")
        self.assert_refused([*explore, "--require", "bounded_state"], "needs a budget")

    def test_a_file_without_records_is_refused(self) -> None:
        self.assert_refused(["explore", self.scenario()], "no records")


class CounterexampleTest(CommandCase):
    def test_at_least_once_is_caught_in_a_few_steps_that_replay_reproduces(self) -> None:
        for topology in EXAMPLES:
            with self.subTest(topology):
                arguments = ("--topology", topology, *AT_LEAST_ONCE, *REQUIRE_EXACTLY_ONCE)
                (result,) = self.weir_json(FAILED, "explore", *arguments, "--out", "new/folder")
                self.assertIs(result["passed"], False)
                self.assertEqual(result["property"], "exactly_once")
                self.assertLessEqual(result["runs"], 100)
                self.assertLessEqual(result["steps"], 6)

                file = self.directory / result["counterexample"]
                self.assertEqual(file.parent, self.directory / "new/folder")
                scenario = json.loads(file.read_text())
                self.assertEqual(len(scenario["steps"]), result["steps"])
                self.assertEqual(scenario["require"], ["exactly_once"])

                (replayed,) = self.weir_json(FAILED, "replay", file)
                self.assertEqual(replayed["property"], "exactly_once")
                self.assertEqual(replayed["message"], result["message"])

    def test_a_counterexample_names_the_default_guarantee_too(self) -> None:
        file = self.scenario(
            produce("a", 1), budgets={"state": {"n": {"entries": 0}}}, topology=counting(store="n")
        )
        (result,) = self.weir_json(FAILED, "explore", file, "--runs", 5)
        saved = json.loads((self.directory / result["counterexample"]).read_text())
        self.assertEqual(saved["config"]["processing.guarantee"], "exactly_once_v2")

    def test_one_that_was_saved_with_no_guarantee_was_found_under_at_least_once(self) -> None:
        steps = (
            {"crash": {"instance": 0, "at": "before_commit"}},
            produce("a", 1),
            {"start": {"instance": 0}},
        )
        fields = {"topology": counting(store="n"), "require": ["exactly_once"]}
        self.weir(HELD, "replay", self.scenario(*steps, **fields))
        saved = json.loads((self.directory / self.scenario(*steps, **fields)).read_text())
        saved["name"] = "a counterexample to exactly_once"
        (result,) = self.weir_json(FAILED, "replay", self.write("saved.json", json.dumps(saved)))
        self.assertEqual(result["property"], "exactly_once")

    def test_two_jobs_find_what_one_finds(self) -> None:
        def counterexample(seed: int, jobs: int) -> str:
            arguments = ("--topology", "hourly-departures", *AT_LEAST_ONCE, *REQUIRE_EXACTLY_ONCE)
            (result,) = self.weir_json(
                FAILED, "explore", *arguments, "--seed", seed, "--jobs", jobs, "--out", jobs
            )
            return (self.directory / result["counterexample"]).read_text()

        for seed in range(3):
            with self.subTest(seed=seed):
                self.assertEqual(counterexample(seed, jobs=2), counterexample(seed, jobs=1))

    def test_the_text_ends_with_a_command_that_fails_again(self) -> None:
        file = self.scenario(produce("a", 1), produce("a", 2))
        output = self.weir(FAILED, "explore", file, *AT_LEAST_ONCE, *REQUIRE_EXACTLY_ONCE).stdout
        command = output.splitlines()[-1].partition("weir ")[2].split()
        self.assertIn("exactly_once", self.weir(FAILED, *command).stdout)

    def test_flags_override_a_properties_file_which_overrides_the_scenario(self) -> None:
        steps = (produce("a", 1), produce("a", 2))
        file = self.scenario(*steps, config={"processing.guarantee": "exactly_once_v2"})
        properties = ("--config", self.write("a.properties", "processing.guarantee=at_least_once"))
        self.weir(FAILED, "explore", file, *REQUIRE_EXACTLY_ONCE, *properties)
        self.weir(HELD, "explore", file, *REQUIRE_EXACTLY_ONCE, *EXACTLY_ONCE, *properties)
