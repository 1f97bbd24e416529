"""`weir run` when nothing answers, or when its settings are wrong. Needs no broker."""

import socket

from instance import Instance, Settings
from run_case import RunCase
from waiting import DEADLINE_SECONDS

GIVE_UP_SOON = {"startup.timeout.ms": 2000}
# Beyond any test's deadline, so that only a signal can end the wait in time.
NEVER_GIVE_UP = {"startup.timeout.ms": 3_600_000, "shutdown.timeout.ms": 3_600_000}


class NoBrokerTest(RunCase):
    def setUp(self) -> None:
        super().setUp()
        # Until it listens, a bound socket refuses connections, and keeps others off its port.
        self.socket = socket.socket()
        self.addCleanup(self.socket.close)
        self.socket.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.socket.getsockname()[1]}"

    def start(self, settings: Settings) -> Instance:
        return self.start_on(self.address, ["--topology", "word-count"], settings)

    def test_a_closed_port_is_named_as_the_cause(self) -> None:
        self.assert_fails(self.start(GIVE_UP_SOON), 1, self.address, "Connection refused")

    def test_a_silent_listener_is_named_as_the_cause(self) -> None:
        self.socket.listen()
        instance = self.start(GIVE_UP_SOON)
        self.assert_fails(instance, 1, "no answer", self.address, "startup.timeout.ms")

    def test_sigterm_ends_the_wait_for_a_closed_port(self) -> None:
        instance = self.start(NEVER_GIVE_UP)
        instance.wait_for_log("Connection refused")
        self.assertEqual(instance.terminate(), 0, instance.log())

    def test_sigterm_ends_the_wait_for_a_silent_listener(self) -> None:
        self.socket.listen()
        self.socket.settimeout(DEADLINE_SECONDS)
        instance = self.start(NEVER_GIVE_UP)
        connection, _ = self.socket.accept()
        self.addCleanup(connection.close)
        instance.wait_for_log("starting application")
        self.assertEqual(instance.terminate(), 0, instance.log())

    def test_a_client_property_that_would_break_the_guarantee_is_refused(self) -> None:
        self.assert_fails(self.start({"producer.acks": 0}), 2, "'acks'")

    def test_a_property_unknown_to_the_client_is_refused(self) -> None:
        self.assert_fails(self.start({"consumer.no.such.thing": 1}), 2, "no.such.thing")

    def test_a_transaction_timeout_within_the_commit_interval_is_refused(self) -> None:
        instance = self.start({"commit.interval.ms": 5000, "transaction.timeout.ms": 2000})
        self.assert_fails(instance, 2, "transaction.timeout.ms", "commit.interval.ms")
