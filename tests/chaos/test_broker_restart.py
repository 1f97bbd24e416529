"""What the faults have found, in a form that does not depend on luck."""

import os
import unittest
from pathlib import Path

from inputs import text_lines
from rig import open_rig

INPUT, OUTPUT = "text-lines", "word-counts"
APPLICATION = "word-count"


class BrokerRestartTest(unittest.TestCase):
    def test_tasks_move_to_an_instance_that_knows_the_old_leader_epochs(self) -> None:
        scratch = Path(os.environ["WEIR_CHAOS_DIR"])
        with open_rig(scratch, "broker-restart", 1, {"num.standby.replicas": 0}) as rig:
            group = rig.group(APPLICATION)
            for topic in (INPUT, OUTPUT):
                group.create_topic(topic, 2, {})
            lines = rig.feeder(INPUT, text_lines(seed=0, partitions=2), per_tick=0)
            instances = []
            for disk in ("heir", "leaver"):
                instances.append(rig.start(APPLICATION, disk, ["--topology", APPLICATION], {}))
                instances[-1].wait_for_log("is running")

            rig.brokers.kill(1)
            rig.brokers.revive()
            lines.feed(10)
            rig.wait_until_caught_up(group, INPUT)
            instances[-1].stop()
            lines.feed(10)
            rig.wait_until_caught_up(group, INPUT)
