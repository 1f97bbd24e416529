"""`weir describe` and `weir list`."""

import json
import re

from command_case import HELD, CommandCase


class DescribeTest(CommandCase):
    def test_text_is_the_default_and_reads_as_in_kafka_streams(self) -> None:
        file = self.scenario()
        text = self.weir(HELD, "describe", file).stdout
        self.assertEqual(self.weir(HELD, "describe", file, "--format", "text").stdout, text)
        self.assertEqual(
            [line.strip() for line in text.splitlines()[:5]],
            [
                "Topologies:",
                "Sub-topology: 0",
                "Source: KSTREAM-SOURCE-0000000000 (topics: [in])",
                "--> KSTREAM-AGGREGATE-0000000001",
                "Processor: KSTREAM-AGGREGATE-0000000001 (stores: [counts])",
            ],
        )
        self.assertRegex(text, r"Sink: KSTREAM-SINK-\d{10} \(topic: out\)")

    def test_mermaid_leads_from_the_input_through_the_repartition_to_the_output(self) -> None:
        text = self.describe("word-count", "mermaid")
        self.assertTrue(text.startswith("flowchart"), text)
        topics = dict(re.findall(r'(\w+)\[/"(.+)"/\]', text))
        following = dict(re.findall(r"(\w+) --> (\w+)", text))
        (start,) = following.keys() - following.values()
        path = [start]
        for _ in following:
            path.append(following[path[-1]])
        self.assertEqual(
            [topics[node] for node in path if node in topics],
            ["text-lines", "counts-repartition", "word-counts"],
        )

    def test_json_gives_nodes_topics_and_windows(self) -> None:
        (subtopology,) = json.loads(self.describe("hourly-departures", "json"))["subtopologies"]
        nodes = subtopology["nodes"]
        self.assertEqual(
            [node["kind"] for node in nodes],
            ["source", "window_aggregate", "suppress", "stateless", "sink"],
        )
        self.assertEqual((nodes[0]["topic"], nodes[-1]["topic"]), ("flights", "hourly-departures"))
        stores = {store["name"]: store for store in subtopology["stores"]}
        self.assertEqual(
            stores["departures"]["window"],
            {"type": "tumbling", "size": 3_600_000, "grace": 1_800_000, "retention": 5_400_000},
        )

    def test_the_files_that_steps_name_need_not_exist(self) -> None:
        file = self.scenario({"produce_file": {"path": "absent.jsonl", "topic": "in"}})
        self.assertIn("topics: [in]", self.weir(HELD, "describe", file).stdout)

    def describe(self, topology: str, style: str) -> str:
        return self.weir(HELD, "describe", "--topology", topology, "--format", style).stdout


class ListTest(CommandCase):
    def test_text_and_json_name_the_examples_with_their_summaries(self) -> None:
        lines = self.weir(HELD, "list").stdout.splitlines()
        summaries = dict(line.split(maxsplit=1) for line in lines)
        self.assertIn("hourly-departures", summaries)
        self.assertEqual(summaries["word-count"], "Counts the words in lines of text")
        listed = self.weir_json(HELD, "list")
        self.assertEqual({each["name"]: each["summary"] for each in listed}, summaries)
