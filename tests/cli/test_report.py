"""The page of --report, in headless Chromium."""

import json

from browser import Browser
from command_case import FAILED, HELD, ROOT, WRONG_INPUT, CommandCase
from stories import (
    AT_LEAST_ONCE,
    CRASH_BEFORE_COMMIT,
    EXACTLY_ONCE,
    FINAL_COUNTS,
    LATE,
    SOURCE,
    TO_OUT,
    count,
    record,
    send,
)

RED, GREEN, PURPLE, AMBER = [198, 40, 40], [35, 121, 74], [142, 68, 173], [224, 160, 32]
LAST_PIXEL = """((id, colour) => {
  const canvas = document.getElementById(id), {width, height} = canvas;
  const {data} = canvas.getContext("2d").getImageData(0, 0, width, height);
  for (let at = width * height - 1; at >= 0; --at) {
    if ([...colour, 255].every((part, i) => data[4 * at + i] === part))
      return [(at % width) / width, Math.floor(at / width) / height];
  }
  return null;
})"""


class ReportTest(CommandCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def open(self, status: int, *arguments: object) -> None:
        self.weir_json(status, *arguments, "--report", "report.html")
        self.page.open(self.directory / "report.html")

    def tearDown(self) -> None:
        self.assertEqual(self.page.seen("Runtime.exceptionThrown"), [])
        logged = [each["entry"] for each in self.page.seen("Log.entryAdded")]
        self.assertEqual([entry for entry in logged if entry["level"] == "error"], [])
        requests = [each["request"]["url"] for each in self.page.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [(self.directory / "report.html").as_uri()])

    def text(self, selector: str) -> str:
        return "\n".join(self.page.texts(selector))

    def spot(self, canvas: str, colour: list[int]) -> list[float]:
        """The lowest pixel of that colour, in fractions of the canvas's size."""
        spot = self.page.evaluate(f"{LAST_PIXEL}('{canvas}', {colour})")
        self.assertIsNotNone(spot, f"{canvas} has nothing in {colour}")
        return spot

    def tip(self, canvas: str, colour: list[int]) -> str:
        self.page.point_at(f"#{canvas}", *self.spot(canvas, colour))
        return self.text("#tip")

    def test_choosing_a_record_shows_its_path(self) -> None:
        self.open(HELD, "replay", self.scenario(*LATE, topology=FINAL_COUNTS))
        self.assertEqual(
            self.page.texts("#records td:last-child"), ["written", "held", "dropped", "held"]
        )
        self.page.click("#records tr")
        self.assertIn('writes "a"@[0, 10) = 1 to out/0', self.text("#path"))
        self.assertEqual(len(self.page.texts("#graph .reached")), len(FINAL_COUNTS))

        self.page.click("#scatter", *self.spot("scatter", RED))
        self.assertIn("closed at 15; stream time was 17", self.text("#path .dropped"))
        self.assertEqual(len(self.page.texts("#graph .reached")), 2)
        self.assertIn("store counts", self.text("#graph .dropped"))
        self.page.click("#path button")
        self.assertEqual(self.text("#path p"), '"b" = 1 with time 17 (in/0, offset 1): held')

    def test_a_wait_is_on_the_path_before_the_read(self) -> None:
        slow = {"slow": {"topic": "in", "partition": 1, "for": "5s"}, "settle": False}
        both = send(*[{**record(key, 1), "partition": part} for part, key in enumerate("ab")])
        topology = [SOURCE, count(by="$value"), *TO_OUT]
        fields = {"topology": topology, "topics": {"in": {"partitions": 2}}, "config": EXACTLY_ONCE}
        self.open(HELD, "replay", self.scenario(slow, both, **fields))
        self.page.click("#records tr")
        self.assertIn("waits for task 0_1", self.text("#path .waited"))
        self.assertEqual(len(self.page.texts("#path h3")), 2)

    def test_the_timeline_has_transactions_a_crash_and_a_restore(self) -> None:
        file = self.scenario(send(record("b", 0)), *CRASH_BEFORE_COMMIT, config=EXACTLY_ONCE)
        self.open(HELD, "replay", file)
        self.assertIn(
            "crashes just before its commit, and loses its disk", self.tip("timeline", RED)
        )
        self.assertIn("rolled back: 1 read, 1 written", self.tip("timeline", PURPLE))
        self.assertIn("committed: 1 read", self.tip("timeline", GREEN))
        self.assertIn("task 0_0: restoring", self.tip("timeline", AMBER))
        before = self.spot("timeline", PURPLE)
        self.page.enter("#axis", "clock")
        self.assertNotEqual(self.page.evaluate(f"{LAST_PIXEL}('timeline', {PURPLE})"), before)
        self.page.click("#records tr:last-child")
        self.assertIn("writes", self.text("#path .rolled_back"))
        self.assertIn("writes", self.text("#path .committed"))

    def test_a_counterexample_is_shown_with_its_failure(self) -> None:
        file = self.scenario(*LATE, config=AT_LEAST_ONCE)
        self.open(FAILED, "explore", file, "--require", "exactly_once")
        [saved] = (self.directory / "counterexamples").iterdir()
        message = json.loads(saved.read_text())["comment"]
        self.assertEqual(self.text("#failure"), f"exactly_once: {message}")
        self.assertGreater(self.spot("timeline", RED)[0], 0.95)
        self.assertIn("named in the failure", self.text("#outcome"))

    def test_a_search_that_finds_nothing_shows_a_run(self) -> None:
        self.open(HELD, "explore", self.scenario(*LATE, config=EXACTLY_ONCE), "--runs", 7)
        self.assertEqual(self.text("#status"), "passed")
        self.assertIn("runs: 7", self.text("#remarks"))
        self.assertEqual(len(self.page.texts("#records tr")), len(LATE))

    def test_a_folder_opens_at_its_first_failure(self) -> None:
        self.scenario(name="all/a.json")
        self.scenario(*LATE, {"expect_dropped": {"count": 9}}, name="all/b.json")
        self.write("all/c.json", "{")
        self.open(WRONG_INPUT, "replay", "all")
        self.assertEqual(self.text("#title"), "all/b.json")
        self.page.enter("#runs", "0")
        self.assertEqual((self.text("#status"), self.text("#records")), ("passed", ""))
        self.page.enter("#runs", "2")
        self.assertIn("c.json", self.text("#failure"))

    def test_content_is_only_ever_text(self) -> None:
        keys = ["</script><img src=x onerror=hit=1>", "<!--<script>", "{r}|{}", "<!-- data -->"]
        raw = {"topic": "in", "key_base64": "/w==", "value": 1, "ts": 1}
        batch = send(*(record(key, 1, key) for key in keys))
        self.open(FAILED, "replay", self.scenario(batch, send(raw), name="<img src=y>\udcff.json"))
        shown = [json.loads(text) for text in self.page.texts("#records td:nth-child(4)")]
        self.assertEqual(shown, [*keys, {"base64": "/w=="}])
        for row, key in enumerate(keys, 1):
            self.page.click(f"#records tr:nth-child({row})")
            self.assertIn(f'writes "{key}" = 1', self.text("#path"))
        self.assertEqual(self.page.texts("img"), [])
        self.assertEqual(self.page.evaluate("typeof hit"), "undefined")

    def test_the_largest_times_are_exact(self) -> None:
        times = [2**63 - 102, 2**63 - 51, 2**63 - 101]
        steps = [send(record("a", time)) for time in times]
        self.open(HELD, "replay", self.scenario(*steps, topology=FINAL_COUNTS))
        self.assertEqual(self.page.texts("#records td:nth-child(6)"), [str(t) for t in times])
        self.assertIn(f"stream time was {times[1]}", self.text("#path"))
        self.assertGreater(self.spot("scatter", RED)[1] - self.spot("scatter", AMBER)[1], 0.5)

    def test_a_long_run_keeps_the_page_small_and_every_record_in_reach(self) -> None:
        records = [record(f"k{i % 100}", i) for i in range(30_000)] + [record("straggler", 0)]
        self.open(HELD, "replay", self.scenario(send(*records), topology=FINAL_COUNTS))
        self.assertLess(self.page.evaluate("document.querySelectorAll('*').length"), 1000)
        self.page.enter("#search", "k99")
        self.page.click("#next")
        self.assertEqual(self.text("#count"), "51 to 100 of 300")
        self.page.enter("#search", "straggler")
        self.page.click("#records tr")
        self.assertIn("stream time was 29999", self.text("#path"))

    def test_poll_loops_have_their_story(self) -> None:
        self.open(FAILED, "explore", "--loops", "hasty-ledger")
        self.assertIn("is not booked", self.text("#failure"))
        self.assertRegex(self.text("#story li"), r"(?s)polls payments/0.*commits offset")

    def test_each_application_is_a_run_of_its_own(self) -> None:
        self.open(HELD, "replay", ROOT / "scenarios/corpus/two-applications.json")
        self.assertRegex(self.text("#runs option"), r"\(shop\)\n.*\(billing\)$")
        self.assertIn("o1", self.text("#records"))
