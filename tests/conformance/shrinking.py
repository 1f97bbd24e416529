"""Makes a differing case smaller."""

from cases import input_topics, make_case, records_of


def shrink(case, still_differs):
    progress = True
    while progress:
        before = case
        for remove, part in ((without_record, "steps"), (without_node, "topology")):
            for index in reversed(range(len(case[part]))):
                smaller = remove(case, index)
                if smaller and still_differs(smaller):
                    case = smaller
        progress = case is not before
    return case


def without_record(case, index):
    records = records_of(case)
    return make_case(case["topology"], records[:index] + records[index + 1 :])


def without_node(case, index):
    """The node's readers read its input instead. None if it has readers and no input."""
    gone = case["topology"][index]
    nodes = [dict(node) for node in case["topology"] if node is not gone]
    for node in nodes:
        for field in ("from", "with"):
            if field in node and node[field] == gone.get("id"):
                if "from" not in gone:
                    return None
                node[field] = gone["from"]
    topics = input_topics(nodes)
    return make_case(nodes, [record for record in records_of(case) if record["topic"] in topics])
