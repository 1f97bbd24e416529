"""The example that serves word counts over HTTP, on two instances."""

import json
import os
import signal
import time
from collections.abc import Sequence

from broker_case import BrokerCase
from cluster import Record
from instance import Instance, Settings
from web import free_address, get

WORDS = {f"w{number}": number + 1 for number in range(12)}


class Server(Instance):
    def command(self, subject: Sequence[str], brokers: str, settings: Settings) -> list[str]:
        every = {"bootstrap.servers": brokers, **settings}
        return [
            os.environ["WEIR_SERVER_BIN"],
            *(f"{name}={value}" for name, value in every.items()),
        ]


class QueryServerTest(BrokerCase):
    def serve(self, state: str) -> tuple[Server, str]:
        address = free_address()
        settings = {
            "application.id": self.application,
            "application.server": address,
            "state.dir": self.directory / state,
            "processing.guarantee": "exactly_once_v2",
            "num.standby.replicas": 1,
            # The standby must be seen to answer before the tasks move.
            "session.timeout.ms": 300_000,
        }
        server = Server([], self.cluster.address, settings, self.directory / f"{state}.log")
        self.addCleanup(server.close)
        self.instances.append(server)
        return server, address

    def answers(self, address: str) -> list[dict]:
        replies = [get(address, f"/counts/{word}") for word in WORDS]
        return [json.loads(body) for status, body in replies if status == 200]

    def knows_all(self, address: str, sources: set[tuple[str, bool]]) -> bool:
        answers = self.answers(address)
        counts = {answer["word"]: answer["count"] for answer in answers}
        return counts == WORDS and {(a["from"], a["stale"]) for a in answers} == sources

    def test_either_instance_answers_for_every_word(self) -> None:
        self.create_topic("text-lines", 4)
        self.create_topic("word-counts", 1)
        now = int(time.time() * 1000)
        lines = [Record(None, f"{word} ".encode() * count, now) for word, count in WORDS.items()]
        self.cluster.produce("text-lines", lines)
        (first, one), (second, two) = self.serve("one"), self.serve("two")

        for address in (one, two):
            self.wait_until(
                lambda at=address: self.knows_all(at, {(one, False), (two, False)}),
                "both own words",
            )
        self.assertEqual(
            json.loads(get(one, "/counts?prefix=w1")[1]), {"w1": 2, "w10": 11, "w11": 12}
        )

        second.send(signal.SIGKILL)
        self.wait_until(
            lambda: self.knows_all(one, {(one, False), (one, True)}), "the standby answers"
        )
        self.assertEqual(first.terminate(), 0, first.log())
