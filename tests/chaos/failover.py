"""How much of its changelog a large task replays after SIGKILL, while input flows."""

import argparse
import itertools
import math
import random
import shutil
import time
from collections import Counter
from collections.abc import Iterator

from cluster import Record
from judge import judge_counts
from process import Process
from rig import Rig

APPLICATION, INPUT, OUTPUT = "failover", "keys", "key-counts"
TOPOLOGY = (
    {"op": "stream", "topic": INPUT},
    {"op": "aggregate", "fn": "count", "store": "counts"},
    {"op": "to_stream"},
    {"op": "to", "topic": OUTPUT},
)
# Without a cache, each input record makes one result and one changelog record.
SETTINGS = {"statestore.cache.max.bytes": 0}
# Of both roles, since a replay as a standby delays a task just as much.
RESTORED = "weir_restored_records_total"
LIMIT = 0.01
CONTROL_FLOOR = 0.9
# The flow updates 0.05% of the keys each second.
KEYS_PER_RECORD_OF_A_TICK = 20_000


def keyed_records(keys: int, seed: int) -> Iterator[Record]:
    """Each key once, and then keys at random."""
    draw = random.Random(seed)
    for key in itertools.chain(range(keys), (draw.randrange(keys) for _ in itertools.count())):
        yield Record(b"key%d" % key, b"1", int(time.time() * 1000))


class Trial:
    """One task, which has all the keys."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._subject = [*rig.inline(APPLICATION, *TOPOLOGY), "--http", "127.0.0.1:0"]
        self.group = rig.group(APPLICATION)
        for topic in (INPUT, OUTPUT):
            self.group.create_topic(topic, 1, {})

    def start(self, disk: str) -> Process:
        return self._rig.start(APPLICATION, disk, self._subject, SETTINGS)

    def kill(self, active: Process) -> int:
        """In the midst of its work. Returns how many records the changelog has."""
        self._rig.wait_until_caught_up(self.group, INPUT)
        self._rig.wait_until(lambda: self.group.has_open_transaction(OUTPUT), "it writes results")
        active.kill()
        return sum(self.group.committed_offsets(INPUT))

    def share_replayed(self, what: str, heir: Process, changelog: int, earlier: float = 0) -> float:
        """Waits until the heir runs the task. It had restored `earlier` records before the kill."""
        self._rig.wait_to_reach(
            lambda: math.inf if heir.restores() else heir.metric(RESTORED),
            math.inf,
            f"{heir.name} restores the task",
        )
        # The metrics could lag behind the log.
        self._rig.wait_until_caught_up(self.group, INPUT)
        replayed = max(sum(heir.restores()), int(heir.metric(RESTORED) - earlier))
        share = replayed / changelog
        print(f"{what}: replayed {replayed:,} of {changelog:,} changelog records, {share:.3%}")
        return share


def run(rig: Rig, options: argparse.Namespace) -> bool:
    trial = Trial(rig)
    per_tick = max(options.keys // KEYS_PER_RECORD_OF_A_TICK, 1)
    feeder = rig.feeder(INPUT, keyed_records(options.keys, options.seed), per_tick)
    feeder.feed(options.keys)
    active = trial.start("first")
    active.wait_for_log("is running")
    standby = trial.start("second")
    rig.wait_until_committed(trial.group, INPUT, options.keys)
    feeder.start()
    rig.wait_to_reach(lambda: standby.metric(RESTORED), options.keys, "the standby catches up")
    if standby.restores():
        raise AssertionError("the task moved to the standby before the kill")

    rig.wait_until_caught_up(trial.group, INPUT)
    earlier = standby.metric(RESTORED)
    changelog = trial.kill(active)
    failover = trial.share_replayed("failover to a standby", standby, changelog, earlier)

    changelog = trial.kill(standby)
    restarted = trial.start("second")
    restart = trial.share_replayed("restart on the same disk", restarted, changelog)

    changelog = trial.kill(restarted)
    shutil.rmtree(restarted.state)
    wiped = trial.start("second")
    control = trial.share_replayed("control, a wiped disk and no standby", wiped, changelog)

    feeder.stop()
    rig.wait_until_committed(trial.group, INPUT, len(feeder.fed))
    wiped.stop()
    rig.wait_until(lambda: not trial.group.has_open_transaction(OUTPUT), "the last commit shows")
    verdict = judge_counts(
        Counter(record.key or b"" for record in feeder.fed),
        ((record.key or b"", int(record.value or 0)) for record in trial.group.read(OUTPUT)),
    )
    exact = verdict.report(f"{options.keys:,} keys, {len(feeder.fed):,} records")
    if max(failover, restart) >= LIMIT:
        raise AssertionError(f"a failover and a restart must each replay under {LIMIT:.0%}")
    if control < CONTROL_FLOOR:
        raise AssertionError(
            f"the control must replay {CONTROL_FLOOR:.0%}, or the measure is blind"
        )
    return exact
