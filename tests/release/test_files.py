"""Today's build opens the files that a release's users kept."""

import shutil

import stories
from command_case import FAILED, HELD, CommandCase
from releases import RELEASES
from snapshot import RESULTS_TOPIC


class FilesTest(CommandCase):
    maxDiff = None

    def test_a_scenario_meets_its_expectations(self):
        for release in RELEASES:
            with self.subTest(release.name):
                self.weir(HELD, "replay", release / "scenario.json")

    def test_a_counterexample_fails_as_it_did(self):
        for release in RELEASES:
            files = sorted((release / "counterexamples").iterdir())
            self.assertTrue(files)
            for file in files:
                with self.subTest(release.name, file=file.name):
                    (result,) = self.weir_json(FAILED, "replay", file)
                    self.assertEqual(result["property"], "exactly_once")
                    self.assertEqual(result["outputs"]["out"][-1]["value"], 2)

    def test_a_recording_carries_on_from_its_state(self):
        # A recording has no advances, and nothing of repartition topics.
        lost = {"advance", "foreign-key", "regroup"}

        def recorded(results):
            return {story: keys for story, keys in results.items() if story not in lost}

        for release in RELEASES:
            with self.subTest(release.name):
                (result,) = self.weir_json(HELD, "replay", release / "recording.json")
                sent = [(each["key"], each["value"]) for each in result["outputs"][RESULTS_TOPIC]]
                self.assertEqual(
                    recorded(stories.by_story(sent)), recorded(stories.RESULTS_WITHOUT_DISK)
                )

    def test_a_description_shows_no_change_in_the_same_program(self):
        today = self.weir(HELD, "describe", "--topology", "every-store", "--format", "json").stdout
        self.write("today.json", today)
        for release in RELEASES:
            with self.subTest(release.name):
                saved = release / "description.json"
                (result,) = self.weir_json(HELD, "check-upgrade", saved, "today.json")
                self.assertEqual(result["changes"], [])
                self.assertTrue(result["tasks_match"])

    def test_a_description_shows_what_another_program_would_lose(self):
        for release in RELEASES:
            with self.subTest(release.name):
                saved = release / "description.json"
                (result,) = self.weir_json(FAILED, "check-upgrade", saved, self.scenario())
                losses = {each["name"] for each in result["changes"] if each["loses_state"]}
                self.assertLessEqual({"table", "session", "prices", "parts-groups"}, losses)

    def test_a_saved_loop_failure_fails_before_any_search(self):
        for release in RELEASES:
            with self.subTest(release.name):
                # A copy, since a search would save its failure there.
                shutil.copytree(release / "loop-failure", self.directory / release.name)
                report = self.weir(HELD, "loop", release.name, binary="WEIR_CALLS_BIN").stdout
                self.assertIn("failed: invariant, runs: 0\n", report)
                self.assertIn("is not booked", report)
