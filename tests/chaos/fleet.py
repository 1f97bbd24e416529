"""Hosts that each run one process of every application, and the faults that hit them."""

import itertools
import shutil
import signal
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from group import Group
from instance import Settings
from process import Process
from rig import SESSION_SECONDS, Rig
from schedule import Fault, Kind


class Application(NamedTuple):
    name: str
    # The arguments that name its topology.
    subject: Sequence[str]
    settings: Settings
    group: Group
    # Its input, and then its repartition topics.
    reads: Sequence[str]
    output: str


class Fleet:
    def __init__(self, rig: Rig, applications: Sequence[Application], size: int) -> None:
        self._rig = rig
        self._applications = applications
        self._new_names = (f"host{number}" for number in itertools.count(1))
        self._hosts: dict[str, list[Process]] = {}
        for _ in range(size):
            self._start(next(self._new_names))

    def inject(self, fault: Fault) -> str:
        """Returns the victim's name."""
        host = sorted(self._hosts)[fault.victim % len(self._hosts)]
        match fault.kind:
            case Kind.KILL | Kind.WIPE:
                for process in self._hosts[host]:
                    process.kill()
                if fault.kind is Kind.WIPE:
                    for process in self._hosts[host]:
                        shutil.rmtree(process.state)
                # It comes back before its session has timed out, or after.
                time.sleep(fault.length * 1.5 * SESSION_SECONDS)
                self._start(host)
            case Kind.FREEZE:
                self._send(host, signal.SIGSTOP)
                time.sleep((1.1 + fault.length / 2) * SESSION_SECONDS)
                # It wakes after the others have done its work, or while they take it over.
                if fault.settles:
                    self._wait_until_caught_up()
                self._send(host, signal.SIGCONT)
            case Kind.BROKER:
                # With two brokers down, there would be no controller.
                if self._rig.brokers.dead:
                    self.settle()
                node = 1 + fault.victim % self._rig.brokers.count
                self._rig.brokers.kill(node)
                return f"broker {node}"
            case Kind.SCALE_UP:
                host = next(self._new_names)
                self._start(host)
            case Kind.SCALE_DOWN:
                self._stop(host)
            case Kind.DELETE_OFFSETS:
                self.settle()
                self._delete_offsets()
                return "all groups"
        return host

    def settle(self) -> None:
        """Until every task has caught up, without a dead broker, and all replicas are in sync."""
        self._wait_until_caught_up()
        brokers, cluster = self._rig.brokers, self._applications[0].group
        if brokers.dead:
            brokers.revive()
        self._rig.wait_until(
            lambda: cluster.fewest_replicas_in_sync() == brokers.count, "all replicas are in sync"
        )

    def stop(self) -> None:
        for host in list(self._hosts):
            self._stop(host)

    def _delete_offsets(self) -> None:
        """As when they expire, during a stop."""
        hosts = list(self._hosts)
        self.stop()
        for each in self._applications:
            self._rig.wait_until(partial(each.group.is_empty, each.name), "the group is empty")
            each.group.delete_group(each.name)
        for host in hosts:
            self._start(host)

    def _start(self, host: str) -> None:
        self._hosts[host] = [
            self._rig.start(each.name, host, each.subject, each.settings)
            for each in self._applications
        ]

    def _stop(self, host: str) -> None:
        for process in self._hosts.pop(host):
            process.stop()

    def _send(self, host: str, number: signal.Signals) -> None:
        for process in self._hosts[host]:
            process.check()
            process.send(number)

    def _wait_until_caught_up(self) -> None:
        for application in self._applications:
            for topic in application.reads:
                self._rig.wait_until_caught_up(application.group, topic)
