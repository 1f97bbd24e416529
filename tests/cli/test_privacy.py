"""What the command writes holds no credential, and no other user can read it."""

import json
import os
import stat
import unittest

from command_case import FAILED, HELD, WRONG_INPUT, CommandCase, produce

STRANGER = 54321
CREDENTIALS = {
    "bootstrap.servers": "made-up-host.invalid:9092",
    "sasl.username": "made-up-user",
    "sasl.password": "made-up-1",
    "sasl.jaas.config": 'a.PlainLoginModule required username="u" password="made-up-2";',
    "sasl.oauthbearer.client.secret": "made-up-3",
    "ssl.key.password": "made-up-4",
    "ssl.key.pem": "made-up-5",
    "consumer.sasl.password": "made-up-6",
    "producer.ssl.keystore.password": "made-up-7",
    "admin.sasl.oauthbearer.config": "made-up-8",
}
SIMULATED = {"processing.guarantee": "at_least_once", "consumer.session.timeout.ms": "9000"}


class PrivacyCase(CommandCase):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0))

    def mode(self, name):
        return stat.S_IMODE((self.directory / name).stat().st_mode)


class CredentialsTest(PrivacyCase):
    def test_a_search_saves_none_and_its_files_are_private(self):
        lines = "".join(f"{name}={value}\n" for name, value in (CREDENTIALS | SIMULATED).items())
        command = ["explore", "--topology", "word-count", "--require", "exactly_once"]
        command += ["--config", self.write("p.properties", lines), "--runs", 100]
        result = self.weir(FAILED, *command, "--report", "new/r.html", "--junit", "new/j.xml")

        (saved,) = (self.directory / "counterexamples").iterdir()
        for file in (saved, self.directory / "new/r.html", self.directory / "new/j.xml"):
            self.assertNotIn("made-up", file.read_text())
            self.assertEqual((self.mode(file), self.mode(file.parent)), (0o600, 0o700))
        self.assertNotIn("made-up", result.stdout + result.stderr)
        self.weir(FAILED, "replay", saved)

    def test_a_failure_keeps_the_settings_that_it_needs(self):
        steps = [{"produce": {"topic": "in", "key": "k", "value": "x" * 3000}}]
        copy = [{"op": "stream", "topic": "in"}, {"op": "to", "topic": "out"}]
        config = CREDENTIALS | {"producer.message.max.bytes": 2000}
        (result,) = self.weir_json(
            FAILED, "explore", self.scenario(*steps, topology=copy, config=config)
        )
        text = (self.directory / result["counterexample"]).read_text()
        self.assertNotIn("made-up", text)
        self.assertEqual(json.loads(text)["config"]["producer.message.max.bytes"], "2000")

    def test_a_mistake_around_one_does_not_quote_it(self):
        pem = self.write("p.properties", "ssl.key.pem=-----BEGIN KEY-----\nMadeUp+Key/1==\n")
        listed = self.scenario(config={"sasl.password": ["MadeUp"]})
        for arguments, words in [
            (["--topology", "word-count", "--config", pem], "p.properties:2"),
            ([listed], "config.sasl.password"),
        ]:
            said = self.weir(WRONG_INPUT, "explore", *arguments).stderr
            self.assertIn(words, said)
            self.assertNotIn("MadeUp", said)


class FilesTest(PrivacyCase):
    def test_a_report_that_exists_becomes_private_and_its_folder_stays(self):
        self.write("open/j.xml", "<old/>")
        self.weir(HELD, "replay", self.scenario(produce("a", 1)), "--junit", "open/j.xml")
        self.assertEqual((self.mode("open/j.xml"), self.mode("open")), (0o600, 0o777))

    def test_a_pipe_takes_a_report(self):
        result = self.weir(HELD, "replay", self.scenario(), "--junit", "/dev/stdout")
        self.assertIn("<testsuite", result.stdout)

    @unittest.skipUnless(os.geteuid() == 0, "only root can make another user's files")
    def test_another_users_file_or_link_is_refused(self):
        self.write("shared/theirs.xml", "")
        self.write("target/kept.xml", "<kept/>")
        shared = self.directory / "shared"
        (shared / "link.xml").symlink_to("../target/kept.xml")
        (shared / "folder").symlink_to("../target")
        for entry in shared.iterdir():
            os.lchown(entry, STRANGER, STRANGER)
        for name in ("theirs.xml", "link.xml", "folder/kept.xml", "folder/new/j.xml"):
            with self.subTest(name):
                arguments = ["replay", self.scenario(), "--junit", f"shared/{name}"]
                self.assert_refused(arguments, "another user")
        self.assertEqual(os.listdir(self.directory / "target"), ["kept.xml"])
        self.assertEqual((self.directory / "target/kept.xml").read_text(), "<kept/>")
        self.assertEqual((shared / "theirs.xml").read_text(), "")


class ContentsTest(CommandCase):
    def test_an_inline_topologys_errors_quote_no_record(self):
        for node, value, out, words in [
            ({"op": "flat_map_values", "values": "$value"}, "4111", "json", "must give an array"),
            ({"op": "map_values", "value": "$value"}, "4111", "long", "a JSON string does not fit"),
            (
                {"op": "map_values", "value": {"add": ["$value", 0.5]}},
                4111 * 10**15 + 1,
                "json",
                "meets a double",
            ),
        ]:
            with self.subTest(words):
                file = self.scenario(
                    {"produce": {"topic": "in", "key": "k", "value": value}},
                    topology=[{"op": "stream", "topic": "in"}, node, {"op": "to", "topic": "out"}],
                    topics={"out": {"value": out}},
                )
                (result,) = self.weir_json(FAILED, "replay", file)
                self.assertIn(words, result["message"])
                self.assertNotIn("4111", result["message"])
