"""An inline topology keeps a number or refuses it, wherever the number is written."""

import base64
import json
import unittest

from command_case import FAILED, HELD, CommandCase

COPY = [{"op": "stream", "topic": "in"}, {"op": "to", "topic": "out"}]
NOT_KEPT = ["123456789012345678901", "1e400", "1e-400", "99999999999999.99", "9007199254740993.0"]
NUMBER = "@number"


def record(**fields: object) -> dict[str, object]:
    return {"produce": {"topic": "in", **fields}}


class Numbers(CommandCase):
    def holding(self, number: str, *steps: object, **fields: object) -> str:
        content = json.dumps({"format": 1, "topology": COPY, "steps": steps, **fields})
        return self.write("scenario.json", content.replace(f'"{NUMBER}"', number))

    def test_a_file_with_a_number_that_would_change_is_refused(self) -> None:
        adding = [COPY[0], {"op": "map_values", "value": {"add": ["$value", NUMBER]}}, COPY[1]]
        expect = {"expect": {"topic": "out", "records": [{"value": NUMBER}]}}
        for number in NOT_KEPT:
            self.write("lines", f'{{"topic": "in", "value": {{"id": {number}}}}}\n')
            for steps, topology, place in [
                ([record(value={"id": NUMBER})], COPY, "steps[0].produce.value.id: "),
                ([record(key=NUMBER)], COPY, "steps[0].produce.key: "),
                ([expect], COPY, "steps[0].expect.records[0].value: "),
                ([], adding, "topology[1].value.add[1]: "),
                ([{"produce_file": {"path": "lines"}}], COPY, "value.id: "),
            ]:
                name = self.holding(number, *steps, topology=topology)
                self.assert_refused(["replay", name], place, "number")

    def test_bytes_with_such_a_number_cannot_be_decoded(self) -> None:
        for number in NOT_KEPT:
            raw = base64.b64encode(f'{{"id":{number}}}'.encode()).decode()
            name = self.holding(number, record(value_base64=raw))
            self.assertIn("cannot be decoded: id: ", self.weir(FAILED, "replay", name).stdout)

    def test_the_text_beside_a_rounded_value_is_what_is_produced(self) -> None:
        step = record(value=1.2345678901234568e20, value_text="123456789012345678901")
        self.assertIn("beyond 64 bits", self.weir(FAILED, "replay", self.holding("", step)).stdout)

    def test_other_numbers_come_out_as_they_went_in(self) -> None:
        numbers = [2**64 - 1, -(2**63), 2**53 + 1, 19.99, 0.1 + 0.2, 1e300, 5e-324]
        [result] = self.weir_json(HELD, "replay", self.holding("", record(value=numbers)))
        self.assertEqual(result["outputs"]["out"][0]["value"], numbers)

    def test_a_double_encoding_rounds_no_whole_number(self) -> None:
        name = self.holding("", record(value=2**53 + 1), topics={"in": {"value": "double"}})
        self.assert_refused(["replay", name], "9007199254740993 does not fit")


if __name__ == "__main__":
    unittest.main()
