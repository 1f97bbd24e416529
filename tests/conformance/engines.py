"""Runs cases on Kafka Streams and on Weir, each in one long-lived process."""

import json
import os
import subprocess
import tempfile
from contextlib import ExitStack

# The test driver flushes RocksDB after each record.
MEMORY_FOLDER = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


class Engines(ExitStack):
    def __init__(self):
        super().__init__()
        state = self.enter_context(tempfile.TemporaryDirectory(prefix="weir-", dir=MEMORY_FOLDER))
        options = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        classpath = os.environ["WEIR_ORACLE_CLASSPATH"]
        self.oracle = self.start(["java", *options, "-cp", classpath, "Oracle", state])
        self.runner = self.start([os.environ["WEIR_CONFORMANCE_RUNNER"]])

    def start(self, command):
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8")
        return self.enter_context(process)

    def run(self, case, fixes=()):
        """The outcomes of Kafka Streams, with these of its bugs fixed, and of Weir."""
        kafka = ask(self.oracle, case | {"fixes": fixes})
        return kafka, ask(self.runner, {"scenario": case, "feedback": kafka["feedback"]})


def ask(process, request):
    print(json.dumps(request), file=process.stdin, flush=True)
    answer = process.stdout.readline()
    if not answer:
        raise RuntimeError(f"{process.args[0]} ended on this request: {json.dumps(request)}")
    return json.loads(answer)
