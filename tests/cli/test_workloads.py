"""The commands on poll loops, and on files with several applications."""

import json
import re
import xml.etree.ElementTree as ET

from command_case import FAILED, HELD, ROOT, CommandCase

RELEASED = ROOT / "tests/release/0.1.0"
TWO_APPLICATIONS = ROOT / "scenarios/corpus/two-applications.json"
PAYMENT = {"produce": {"topic": "payments", "key": "ada", "value": "p1"}}


class LoopsTest(CommandCase):
    def loops(self, *steps, **fields):
        content = {"format": 1, "loops": "hasty-ledger", "steps": steps, **fields}
        return self.write("loops.json", json.dumps(content))

    def test_they_are_listed_apart_from_topologies(self):
        names = [each["name"] for each in self.weir_json(HELD, "list", "--loops")]
        self.assertEqual(names, ["hasty-ledger", "ledger"])
        self.assertNotIn("ledger", [each["name"] for each in self.weir_json(HELD, "list")])

    def test_a_right_loop_holds_under_every_fault(self):
        (result,) = self.weir_json(HELD, "explore", "--loops", "ledger", "--runs", 200)
        self.assertEqual(result["never_reached"], [])
        self.assertEqual(result["faults"].pop("away"), 0)
        self.assertEqual(
            [name for name, count in result["faults"].items() if count == 0], ["fail_send"]
        )

    def test_a_loss_is_found_shrunk_and_replayed(self):
        search = ["explore", "--loops", "hasty-ledger", "--junit", "search.xml"]
        (found,) = self.weir_json(FAILED, *search)
        self.assertEqual((found["property"], found["counterexample_records"]), ("invariant", 1))
        self.assertLessEqual(found["steps"], 3)
        self.assertIn(
            "is not booked",
            ET.parse(self.directory / "search.xml").find(".//failure").get("message"),
        )

        (again,) = self.weir_json(
            FAILED, "replay", found["counterexample"], "--junit", "replay.xml"
        )
        self.assertEqual(again["message"], found["message"])
        self.assertIsNotNone(ET.parse(self.directory / "replay.xml").find(".//failure"))

    def test_the_search_is_the_same_with_two_jobs(self):
        one, two = (
            self.weir_json(FAILED, "explore", "--loops", "hasty-ledger", "--jobs", jobs)[0]
            for jobs in (1, 2)
        )
        self.assertEqual(one["counterexample"], two["counterexample"])

    def test_a_file_gives_the_records_to_explore(self):
        file = self.loops(PAYMENT)
        self.weir(HELD, "replay", file)
        self.weir(FAILED, "explore", file)
        right = self.loops(PAYMENT, loops="ledger")
        (result,) = self.weir_json(HELD, "explore", right, "--runs", 100, "--without", "crash")
        self.assertEqual((result["records"], result["faults"]["crash"]), (100, 0))

    def test_a_file_can_expect_records(self):
        expect = {"expect": {"topic": "payments", "records": [{"value": "p2"}]}}
        (result,) = self.weir_json(FAILED, "replay", self.loops(PAYMENT, expect))
        self.assertEqual(result["property"], "expectation")

    def test_the_files_of_the_first_release_open(self):
        for file in sorted(RELEASED.glob("loop-*/*.json")):
            with self.subTest(file.name):
                self.weir(HELD, "replay", file)

    def test_an_old_file_fails_as_it_did(self):
        """It is the loss of a payment that was committed before it was booked."""
        old = json.loads(next(RELEASED.glob("loop-failure/*.json")).read_text())
        old["instances"] = ["hasty-ledger"] * len(old["instances"])
        (result,) = self.weir_json(FAILED, "replay", self.write("old.json", json.dumps(old)))
        self.assertEqual(result["message"], old["comment"])

    def test_mistakes_are_named(self):
        for steps, fields, phrase in [
            ([], {"loops": "ledgr"}, "Did you mean 'ledger'?"),
            ([], {"topology": "word-count"}, "only topologies have this field"),
            ([], {"loops": 3}, "json: loops: expected a string"),
            ([], {"instances": 2}, "belongs to each of the applications"),
            ([], {"applications": [{"id": "audit"}]}, "no service 'audit'"),
            ([], {"topics": {"orders": {}}}, "the poll loops have no topic 'orders'"),
            ([{"expect": {"topic": "x", "records": []}}], {}, "the poll loops have no topic 'x'"),
            ([{"compact": {}}], {}, "steps[0].compact: only topologies have this step"),
            ([{"crash": {"instance": 0, "disk": "lost"}}], {}, "only topologies have this field"),
            ([{"crash": {"instance": 1}}], {}, "there is no instance 1"),
            ([{"expect_dropped": {"count": 0}}], {}, "only topologies have this step"),
        ]:
            with self.subTest(phrase):
                self.assert_refused(["replay", self.loops(*steps, **fields)], phrase)
        self.assert_refused(["replay", self.loops(), "--pace"], "only topologies")
        self.assert_refused(["describe", self.loops()], "not poll loops")
        self.assert_refused(["explore", "--topology", "ledger"], "name it with --loops")
        self.assert_refused(["replay", self.loops(), "--explain", "ada"], "--explain cannot")
        self.assert_refused(["explore", "--loops", "ledger", "-X", "acks=1"], "own properties")
        self.assert_refused(["replay", self.scenario({"away": {"instance": 0}})], "only poll loops")
        lasting = {"pause": {"instance": 0, "for": "1s"}}
        self.assert_refused(["replay", self.scenario(lasting)], "only poll loops have this field")


class ApplicationsTest(CommandCase):
    def changed(self, change):
        content = json.loads(TWO_APPLICATIONS.read_text())
        change(content)
        return self.write("two.json", json.dumps(content))

    def test_the_result_has_the_outputs_of_all(self):
        (result,) = self.weir_json(HELD, "replay", TWO_APPLICATIONS)
        self.assertEqual(list(result["outputs"]), ["sales", "totals"])

    def test_they_hold_under_the_search(self):
        (result,) = self.weir_json(HELD, "explore", TWO_APPLICATIONS, "--runs", 300)
        self.assertGreater(result["reached"]["restores"], 0)

    def test_a_record_is_explained_in_each(self):
        text = self.weir(HELD, "replay", TWO_APPLICATIONS, "--explain", "ada").stdout
        self.assertRegex(text, r"(?s)billing: .*sales.*totals")
        (result,) = self.weir_json(HELD, "replay", TWO_APPLICATIONS, "--explain", "ada")
        self.assertEqual([each["application"] for each in result["explain"]], ["shop", "billing"])

    def test_an_expected_stop_excuses_only_its_own_application(self):
        steps = [
            {"crash": {"instance": 0}, "application": "shop"},
            {"crash": {"instance": 1}, "application": "shop"},
            {"produce": {"topic": "orders", "key": "o1", "value": "ada"}},
            {"produce": {"topic": "sales", "key": "ada", "value": "ada"}},
            {"add_partitions": {"topic": "sales", "partitions": 2}},
            {"expect_stop": {"message": "partitions"}, "application": "billing"},
        ]
        file = self.changed(lambda file: file.update(steps=steps))
        (result,) = self.weir_json(HELD, "replay", file)
        (warning,) = result["warnings"]
        self.assertRegex(warning, "shop.*no instance runs at the end")

    def test_the_report_opens_on_the_application_that_failed(self):
        budget = {"state": {"counts": {"entries": 0}}}
        file = self.changed(lambda file: file["applications"][1].update(budgets=budget))
        page = self.directory / "report.html"
        self.weir(FAILED, "replay", file, "--report", page)
        self.assertEqual(
            re.findall(r'"title":"[^"]*\((\w+)\)"', page.read_text()), ["billing", "shop"]
        )

    def test_mistakes_are_named(self):
        for change, phrase in [
            (lambda file: file["steps"][1].pop("application"), "must name its 'application'"),
            (lambda file: file["steps"][1].update(application="biling"), "Did you mean 'billing'?"),
            (lambda file: file["steps"][-1].update(application="shop"), "no store 'counts'"),
            (lambda file: file["applications"][1].update(id="shop"), "an earlier application"),
            (
                lambda file: file["applications"][0]["config"].update({"application.id": "x"}),
                "differs",
            ),
            (lambda file: file.update(instances=2), "belongs to each of the applications"),
            (lambda file: file.update(applications=[]), "at least one"),
        ]:
            with self.subTest(phrase):
                self.assert_refused(["replay", self.changed(change)], phrase)
        self.assert_refused(["describe", TWO_APPLICATIONS], "not several applications")
        both = ["check-upgrade", TWO_APPLICATIONS, TWO_APPLICATIONS]
        self.assert_refused(both, "not several applications")
