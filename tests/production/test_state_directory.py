"""Where state goes, who can read it, and how many tasks' files fit a process."""

import json
import os
import resource
import shutil
import stat
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from unittest import mock

from broker_case import InlineCase
from cluster import Record
from instance import Instance
from web import free_address, get

COUNT = ({"op": "aggregate", "fn": "count", "store": "counts"}, {"op": "to_stream"})
STRANGER = 54321
as_root = unittest.skipUnless(os.geteuid() == 0, "only root can make another user's files")


def open_to_others(folder):
    return [path for path in [folder, *folder.rglob("*")] if path.stat().st_mode & 0o077]


class StateCase(InlineCase):
    partitions = 1

    def setUp(self):
        super().setUp()
        self.create_topics(self.partitions)
        self.subject = self.scenario(*COUNT)
        self.addCleanup(os.umask, os.umask(0))
        self.home, self.tmp = self.directory / "home", self.directory / "tmp"
        self.home.mkdir()
        self.tmp.mkdir()
        environment = mock.patch.dict(os.environ, HOME=str(self.home), TMPDIR=str(self.tmp))
        environment.start()
        self.addCleanup(environment.stop)
        os.environ.pop("XDG_STATE_HOME", None)
        self.default = self.home / ".local/state/weir" / self.application

    def launch(self, state_dir=None, kind=Instance):
        settings = {"application.id": self.application}
        settings |= {"state.dir": state_dir} if state_dir else {}
        log = self.directory / f"instance-{len(self.instances)}.log"
        instance = kind(self.subject, self.cluster.address, settings, log)
        self.addCleanup(instance.close)
        self.instances.append(instance)
        return instance

    def count_one_more(self, state_dir=None):
        self.cluster.produce(self.input, [Record(b"ada", b"1", 1)])
        instance = self.launch(state_dir)
        self.wait_until_committed(self.input)
        self.assertEqual(instance.terminate(), 0, instance.log())
        return instance.log()

    def weir(self, command, *flags):
        arguments = [command, *self.subject, "-X", f"application.id={self.application}", *flags]
        return subprocess.check_output([os.environ["WEIR_BIN"], *arguments], text=True, timeout=600)

    def dumped(self):
        return json.loads(self.weir("dump", "--store", "counts"))["value"]

    def reset(self):
        self.weir("reset", "--brokers", self.cluster.address, "--execute")


class PlaceTest(StateCase):
    def test_the_default_is_private_and_dump_and_reset_find_it(self):
        self.count_one_more()
        self.assertEqual(open_to_others(self.home / ".local"), [])
        self.assertEqual(list(self.tmp.iterdir()), [])
        self.assertEqual(self.dumped(), 1)
        self.reset()
        self.assertFalse(self.default.exists())

    def test_xdg_state_home_comes_first(self):
        os.environ["XDG_STATE_HOME"] = str(self.directory / "xdg")
        self.count_one_more()
        self.assertTrue((self.directory / "xdg/weir" / self.application / "0_0").is_dir())
        self.assertEqual(list(self.home.iterdir()), [])

    def test_with_no_usable_home_it_asks_for_state_dir(self):
        for home in ("", "relative", "/dev/null"):
            os.environ["HOME"] = home
            self.assert_fails(self.launch(), 2, "Set state.dir")

    def test_a_directory_that_exists_becomes_private(self):
        given = self.directory / "given"
        self.count_one_more(given)
        for path in [given, *given.rglob("*")]:
            path.chmod(0o777)
        self.count_one_more(given)
        self.assertEqual(open_to_others(given), [given])

    @as_root
    def test_another_users_folder_or_link_is_refused_but_not_a_shared_volume(self):
        volume, target = self.directory / "volume", self.directory / "target"
        own = volume / self.application
        target.mkdir()
        own.mkdir(parents=True)
        os.chown(own, STRANGER, STRANGER)
        self.assert_fails(self.launch(volume), 1, "another user", "state.dir")
        own.rmdir()
        own.symlink_to(target)
        os.lchown(own, STRANGER, STRANGER)
        self.assert_fails(self.launch(volume), 1, "is a link", "state.dir")
        self.assertEqual(list(target.iterdir()), [])

        own.unlink()
        os.chown(volume, STRANGER, STRANGER)
        volume.chmod(0o2775)
        self.count_one_more(volume)
        self.assertEqual(stat.S_IMODE(volume.stat().st_mode), 0o2775)


class FormerDefaultTest(StateCase):
    def leave_state_in_tmp(self):
        self.count_one_more(self.tmp / "weir")
        former = self.tmp / "weir" / self.application
        for path in [former, *former.rglob("*")]:
            path.chmod(0o755)
        return former

    def check_the_move(self):
        former = self.leave_state_in_tmp()
        identity = (former / ".identity").read_text()
        (former / "0_0/witness").write_text("no changelog has this")
        self.count_one_more()
        self.assertEqual((self.default / ".identity").read_text(), identity)
        self.assertTrue((self.default / "0_0/witness").exists())
        self.assertEqual(list(former.parent.iterdir()), [])
        self.assertEqual(open_to_others(self.default), [])
        self.assertEqual(self.dumped(), 2)

    def test_it_is_moved(self):
        self.check_the_move()

    def test_it_is_moved_from_another_file_system(self):
        if not os.access("/dev/shm", os.W_OK):
            self.skipTest("there is no /dev/shm")
        self.tmp = Path(tempfile.mkdtemp(prefix="weir-test-", dir="/dev/shm"))
        self.addCleanup(shutil.rmtree, self.tmp)
        os.environ["TMPDIR"] = str(self.tmp)
        # As a crash in an earlier try leaves it.
        Path(f"{self.default}~moving/0_0").mkdir(parents=True)
        self.check_the_move()

    def test_it_stays_while_an_instance_has_it(self):
        self.launch(self.tmp / "weir").wait_for_log("starting application")
        self.assert_fails(self.launch(), 1, "locked by a running instance")

    def test_it_replaces_no_newer_state(self):
        self.count_one_more()
        former = self.leave_state_in_tmp()
        self.assertIn(f"{former} has state of an earlier release", self.count_one_more())
        self.assertEqual(stat.S_IMODE(former.stat().st_mode), 0o700)

    def test_dump_and_reset_find_it(self):
        former = self.leave_state_in_tmp()
        self.assertEqual(self.dumped(), 1)
        self.reset()
        self.assertFalse(former.exists())

    @as_root
    def test_another_users_is_not_taken(self):
        former = self.leave_state_in_tmp()
        os.chown(former, STRANGER, STRANGER)
        self.assertNotIn("moved the state", self.count_one_more())
        self.assertTrue((former / ".identity").exists())


def limited(option):
    class Limited(Instance):
        def command(self, *arguments):
            return ["sh", "-c", f'ulimit {option} && exec "$@"', "sh", *super().command(*arguments)]

    return Limited


class OpenFilesTest(StateCase):
    partitions = 200

    def test_200_stateful_tasks_run_under_a_soft_limit_of_1024(self):
        if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 2048:
            self.skipTest("the hard limit is too low")
        keys = [(f"k{partition}".encode(), partition) for partition in range(self.partitions)]
        self.cluster.produce(self.input, [Record(key, b"1", 1, at) for key, at in keys * 2])
        http = free_address()
        self.subject += ["--http", http]
        instance = self.launch(kind=limited("-n 2048 && ulimit -Sn 1024"))

        def counts():
            self.assertTrue(instance.running(), instance.log())
            return {record.key: int(record.value) for record in self.cluster.read(self.output)}

        expected = Counter(key for key, _ in keys * 2)
        self.wait_until(lambda: counts() == expected, "all is counted")
        # Its socket's number is beyond what select() takes.
        self.assertEqual(get(http, "/health/live")[0], 200)
        self.assertEqual(instance.terminate(), 0, instance.log())
        # The first to open has had its share cut too, to the least that RocksDB takes.
        for task in range(self.partitions):
            options = max((self.default / f"0_{task}").glob("OPTIONS-*"))
            self.assertIn("max_open_files=20\n", options.read_text())

    def test_a_hard_limit_that_is_too_low_is_named(self):
        instance = self.launch(kind=limited("-n 512"))
        self.assert_fails(instance, 1, "limit of 512 open files", "ulimit -n")


class LogTest(StateCase):
    def test_an_undecodable_record_is_not_in_the_log(self):
        self.cluster.produce(self.input, [Record(b"k", b'{"ada@x.org": 1e999}', 1)])
        instance = self.launch()
        self.assert_fails(instance, 1, "at offset 0", "too large", "at byte 18")
        self.assertNotIn("ada@", instance.log())
