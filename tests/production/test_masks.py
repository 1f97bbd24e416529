"""`weir record --mask` writes nothing that a rule should have covered."""

import json
import os
import stat
from pathlib import Path

from broker_case import InlineCase
from cluster import Record
from test_record import COUNT, Tools


class MaskTest(InlineCase, Tools):
    def setUp(self):
        super().setUp()
        self.create_topics()

    def fill(self, *values, key=b"k"):
        encoded = [
            each if isinstance(each, bytes) else json.dumps(each).encode() for each in values
        ]
        self.cluster.produce(self.input, [Record(key, value, 1) for value in encoded])

    def with_encodings(self, **encodings):
        (file,) = self.scenario()
        scenario = json.loads(Path(file).read_text())
        Path(file).write_text(json.dumps({**scenario, "topics": {self.input: encodings}}))
        return [file]

    def masked(self, subject, *flags):
        self.record(subject, *flags)
        return [each["value"] for each in self.recorded()]

    def assert_refused(self, subject, flags, words):
        said = self.record(subject, *flags, status=2)
        self.assertIn(words, said)
        self.assertNotIn("ada@", said)
        self.assertEqual(list(self.directory.glob("r.*")), [])

    def test_numbers_and_names_under_a_masked_place_are_masked(self):
        user = {"card": 4111111111111111, "ada@x.org": [5551234, -5551234, 52.52, True]}
        self.fill({"user": user, "n": 7}, {"user": user, "n": 8})
        first, second = self.masked(self.scenario(), "--mask", "value/user")
        for clear in ("card", "4111111111111111", "ada@", "5551234", "52.52", "true"):
            self.assertNotIn(clear, json.dumps(first))
        self.assertEqual((first["user"], first["n"], second["n"]), (second["user"], 7, 8))
        card, items = sorted(first["user"].values(), key=lambda each: isinstance(each, list))
        self.assertEqual(list(map(type, [card, *items])), [int, int, int, float, bool])
        self.assertTrue(-(2**31) <= items[1] < 0 <= items[0] < 2**31)
        self.replay()

    def test_numbers_of_a_binary_serde_stay_distinct_and_of_its_width(self):
        self.fill(*(number.to_bytes(4, "big") for number in range(900)))
        numbers = self.masked(self.with_encodings(value="int"), "--mask", "value")
        self.assertGreater(sum(900 <= each < 2**31 for each in numbers), 890)
        self.assertEqual(len(set(numbers)), 900)

    def test_a_path_goes_through_arrays_and_a_field_may_be_absent(self):
        users = [{"email": "ada@x", "n": 1}, [{"email": "ada@x"}], None]
        self.fill({"user": {"email": "ada@x"}}, {"user": users}, {"user": None}, {"n": 2})
        one, many, *others = self.masked(self.scenario(), "--mask", "value/user/email")
        pseudonym = one["user"]["email"]
        self.assertNotEqual(pseudonym, "ada@x")
        self.assertEqual(many["user"], [{"email": pseudonym, "n": 1}, [{"email": pseudonym}], None])
        self.assertEqual(others, [{"user": None}, {"n": 2}])

    def test_a_rule_that_misses_leaves_no_file_not_even_beside_it(self):
        self.fill(*[{"email": "ada@x"}] * 1200)
        for rule in ("value/emial", "header:absent", f"{self.output}=value"):
            self.assert_refused(self.scenario(), ["--mask", "key", "--mask", rule], "no record")
        self.assert_refused(self.scenario(), ["--mask", "nowhere=key"], "no topic 'nowhere'")

    def test_a_field_rule_is_refused_for_another_serde(self):
        self.fill({"email": "ada@x"})
        for encoding in ("string", "base64", "long"):
            subject = self.with_encodings(value=encoding)
            self.assert_refused(subject, ["--mask", "value/email"], "cannot be applied")

    def test_one_record_of_another_shape_is_refused(self):
        shapes = [
            ({"user": "ada@x"}, "a string in place of the object"),
            ({"user": ["ada@x"]}, "a string in place of the object"),
            (json.dumps({"user": {"email": "ada@x"}}), "a string in place of the object"),
            ({"payload": {"user": {"email": "ada@x"}}}, "another place"),
            ({"user": [{"email": "ada@x"}, {"old": {"email": "ada@x"}}]}, "another place"),
        ]
        for number, (shape, words) in enumerate(shapes):
            self.fill({"user": {"email": "ada@x"}}, shape)
            flags = ["--mask", "value/user/email", "--from-offset", 2 * number]
            self.assert_refused(self.scenario(), flags, words)

    def test_an_output_with_the_data_in_another_place_needs_its_own_rule(self):
        subject = self.scenario({"op": "select_key", "key": "$value/email"}, *COUNT)
        self.fill({"email": "ada@x"}, {"email": "ada@x"})
        self.run_to_the_end(subject, self.input)
        flags = ["--outputs", "--mask", "value/email"]
        self.assert_refused(subject, flags, f"Add --mask {self.output}=key")
        self.record(subject, *flags, "--mask", f"{self.output}=key")
        self.assertNotIn("ada@", (self.directory / "r.json").read_text())
        self.assertEqual(self.replay()["outputs"][self.output][-1]["value"], 2)

    def test_a_recording_is_private(self):
        self.addCleanup(os.umask, os.umask(0))
        self.fill(*range(1200))
        (self.directory / "r.json.part").write_text("left by a kill")
        self.record(self.scenario())
        modes = {
            each.name: stat.S_IMODE(each.stat().st_mode) for each in self.directory.glob("r.*")
        }
        self.assertEqual(modes, {"r.json": 0o600, "r.input.jsonl.gz": 0o600})
