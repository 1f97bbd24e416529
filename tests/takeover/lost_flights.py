"""Counts the on-time flights that Weir and Kafka Streams each lose from one backlog."""

import argparse
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

from arrivals import DAY, INSTANCES, SETTINGS, Arrivals, Bounds, backlog, bounds_of
from cluster import Cluster, Record
from instance import Instance, Settings
from java import StreamsApplication
from waiting import wait_until

# What an instance logs once it has tasks.
SIGNS_OF_WORK = {"weir": "is running", "kafka-streams": "state RUNNING"}


def start(
    engine: str, scenario: Path, brokers: str, settings: Settings, log: Path
) -> Instance | StreamsApplication:
    if engine == "weir":
        return Instance([str(scenario)], brokers, settings, log)
    java = {
        "bootstrap.servers": brokers,
        # The default is too slow for this session timeout.
        "heartbeat.interval.ms": 500,
        # Otherwise the brokers delete these old flights' counts before they are restored.
        "windowstore.changelog.additional.retention.ms": 36_500 * DAY,
    }
    return StreamsApplication(scenario, {**settings, **java}, log)


def lost_in_a_run(engine: str, flights: list[Record], bounds: Bounds) -> int:
    with ExitStack() as cleanups:
        directory = Path(cleanups.enter_context(tempfile.TemporaryDirectory(prefix="weir-test-")))
        application = f"lost-{uuid.uuid4().hex[:12]}"
        cluster = Cluster(group=application)
        cleanups.callback(cluster.close)
        run = Arrivals(cluster, application, wait_until)
        for topic, partitions in run.topics.items():
            cluster.create_topic(topic, partitions, {})
            cleanups.callback(cluster.delete_topic, topic)
        cluster.produce(run.input, flights)

        scenario = run.write_scenario(directory)
        instances = []
        for number in range(INSTANCES):
            own = {"application.id": application, "state.dir": directory / f"state-{number}"}
            log = directory / f"{number}.log"
            instances.append(start(engine, scenario, cluster.address, SETTINGS | own, log))
            cleanups.callback(instances[-1].close)
        left = run.kill_in_mid_run(instances, SIGNS_OF_WORK[engine])
        counts = run.final_counts(bounds)
    lost, doubled = (bounds.on_time - counts).total(), (counts - bounds.all).total()
    print(f"{engine}: {lost:,} lost, {doubled:,} counted twice; {left:,} were left at the kill")
    return lost


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/lost-flights", description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="how many for each")
    parser.add_argument("--only", choices=SIGNS_OF_WORK)
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    engines = [arguments.only] if arguments.only else list(SIGNS_OF_WORK)
    if "kafka-streams" in engines:
        StreamsApplication.build()

    flights = backlog()
    bounds = bounds_of(flights)
    print(f"{len(flights):,} flights, {bounds.on_time.total():,} on time in their own partition")
    for engine in engines:
        lost = [lost_in_a_run(engine, flights, bounds) for _ in range(arguments.runs)]
        print(f"{engine} loses {min(lost):,} on-time flights at best, and {max(lost):,} at worst")


if __name__ == "__main__":
    main()
