"""Two builds of one source, in WEIR_BIN and WEIR_OTHER_BIN, give the same traces."""

import filecmp
import os
from pathlib import Path

from command_case import FAILED, FLIGHTS, HELD, ROOT, CommandCase

SEEDS = (0, 1, 2)


class CrossBuildTest(CommandCase):
    def setUp(self) -> None:
        super().setUp()
        same = filecmp.cmp(os.environ["WEIR_BIN"], os.environ["WEIR_OTHER_BIN"], shallow=False)
        self.assertFalse(same, "WEIR_OTHER_BIN must come from another build")

    def test_flights(self) -> None:
        self.assert_same_traces(FLIGHTS)

    def test_corpus(self) -> None:
        self.assert_same_traces(ROOT / "scenarios/corpus")

    def assert_same_traces(self, folder: Path) -> None:
        for seed in SEEDS:
            with self.subTest(seed=seed):
                hashes = self.trace_hashes("WEIR_BIN", folder, seed)
                self.assertCountEqual(hashes, map(str, folder.rglob("*.json")))
                self.assertEqual(self.trace_hashes("WEIR_OTHER_BIN", folder, seed), hashes)

    def trace_hashes(self, binary: str, folder: Path, seed: int) -> dict[str, str]:
        # A scenario may expect what only its own seed gives, so a failure is compared too.
        results = self.weir_json((HELD, FAILED), "replay", folder, "--seed", seed, binary=binary)
        return {result["file"]: result["trace_hash"] for result in results}
