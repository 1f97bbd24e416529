"""--junit, and what it shares with --report."""

import json
import xml.etree.ElementTree as ElementTree

from command_case import FAILED, HELD, WRONG_INPUT, CommandCase, produce
from stories import AT_LEAST_ONCE

WRONG = {"expect": {"topic": "out", "records": []}}


class JunitTest(CommandCase):
    def suite(self, status: int, *arguments: object) -> ElementTree.Element:
        self.weir_json(status, *arguments, "--junit", "results/junit.xml")
        [suite] = ElementTree.parse(self.directory / "results/junit.xml").getroot()
        return suite

    def test_a_case_for_each_file(self) -> None:
        self.scenario(produce("a", 1), name="all/a.json")
        self.scenario(produce("a", 1), WRONG, name="all/b.json")
        self.write("all/c.json", "{")
        for more in [[], ["--no-fork"]]:
            suite = self.suite(WRONG_INPUT, "replay", "all", *more)
            self.assertEqual(
                [suite.get(n) for n in ["tests", "failures", "errors"]], ["3", "1", "1"]
            )
            self.assertEqual([case.get("name") for case in suite], [f"all/{n}.json" for n in "abc"])
            self.assertIsNone(suite[0].find("failure"))
            self.assertEqual(suite[1].find("failure").get("type"), "expectation")
            self.assertIn("c.json", suite[2].find("error").text)

    def test_any_text_gives_well_formed_xml(self) -> None:
        hostile = '<&"]]>\x01\x1b\uffff'
        content = {"format": 1, "name": hostile, "topology": "word-count", "steps": []}
        self.write("all/\udcff\x02<.json", json.dumps(content))
        self.scenario(produce(hostile, 1), WRONG, name="all/a.json")
        failed, passed = self.suite(FAILED, "replay", "all")
        self.assertIn("]]>", failed.find("failure").get("message"))
        self.assertEqual(passed.get("name"), "all/\ufffd\\u0002<.json")
        self.assertIn('<&"]]>\\u0001\\u001b\ufffd', passed.find("system-out").text)

    def test_a_search_is_one_case(self) -> None:
        file = self.scenario(produce("a", 1), produce("a", 2), config=AT_LEAST_ONCE)
        self.assertEqual(self.suite(HELD, "explore", file, "--runs", 5).get("failures"), "0")
        [case] = self.suite(FAILED, "explore", file, "--require", "exactly_once")
        self.assertEqual(case.find("failure").get("type"), "exactly_once")
        [saved] = (self.directory / "counterexamples").iterdir()
        self.assertIn(saved.name, case.find("system-out").text)

    def test_a_search_that_cannot_start_is_an_error(self) -> None:
        self.weir(WRONG_INPUT, "explore", "absent.json", "--junit", "j.xml")
        self.assertEqual(ElementTree.parse(self.directory / "j.xml").getroot().get("errors"), "1")

    def test_a_path_that_cannot_be_written_is_refused_before_any_work(self) -> None:
        file = self.scenario(produce("a", 1))
        for flag in ["--junit", "--report"]:
            for path in [".", f"{file}/below", "", f"./{file}"]:
                self.assert_refused(["explore", file, "--runs", 1, flag, path], flag)
                self.assert_refused(["replay", file, flag, path], flag)
        self.assert_refused(["replay", file, "--junit", "x", "--report", "./x"], "in use")
        self.weir(HELD, "replay", file)

    def test_only_an_earlier_report_is_written_over(self) -> None:
        records = self.write("in.jsonl", '{"key": "a", "value": 1}')
        file = self.scenario({"produce_file": {"path": records, "topic": "in"}})
        other = self.scenario(name="other.json")
        for flag in ["--junit", "--report"]:
            self.assert_refused(["replay", flag, other, file], flag, "would be lost")
            self.assert_refused(["explore", file, flag, records], flag, "would be lost")
            for _ in range(2):
                self.weir(HELD, "replay", file, other, flag, "result")
