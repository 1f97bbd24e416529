"""The input of topology.cpp, and the results that it must give, worked out from that input.

A release gets FIRST, is restarted, and gets SECOND and an advance. UNREAD comes once it has
stopped. Each record is "key value time", and then its partition if that is not 0; "-" is null.
"""

FIRST = {
    "letters": "a a 9010, b b 9020, a c 9110",
    "visits": "a a 9000, a b 9080",
    "left": "a l1 9000, a l2 9000, b l3 9000, b l4 9000",
    "right": "c r1 9010",
    "prices": "tea 1 9000, jam 5 9000, tea 2 9100, jam - 9100",
    "names": "tea Tea 9000",
    "orders": "tea o1 9010, tea o2 9050, jam o3 9060",
    "owners": "ann Ann 9000, bob Bob 9000, @registration Reg 9000",
    "pets": "rex ann 9010, tom bob 9010",
    "homes": "a Oslo 9000, b Oslo 9010, c @repartition 9300",
    "parts": "open a 9000, done a 9010, done b 9020, done c 9030",
    "ticks": "a a 1, a b 2 1",
}
SECOND = {
    "letters": "a d 9160, h h 9165",
    "visits": "b x 9090, a c 9190",
    "left": "d l5 9020, f l6 9030",
    "right": "e r2 9030, f r3 9040",
    # The last two are out of order, and the last is older than the table's history.
    "prices": "tea 3 9200, tea 0 9020, old 9 7000",
    "names": "jam Jam 9000",
    "orders": "tea o4 9110, jam o5 9140, tea o6 9150",
    "pets": "@response bob 9020, kit @registration 9020",
    # The last lets c and b go, whose changes stay in the repartition topic. It is held, like a.
    "homes": "b Rome 9301, a Rome 9310, d Oslo 9505",
    "parts": "open b 9050, slow a 9060",
    # Partition 1 waits here, so only partition 0 passes the advance on.
    "ticks": "@ticks c 3 1",
}
ADVANCE = 50
# In each topic, the key z at 9900 closes all that came before.
UNREAD = {
    # The first is late for its windows, which only the committed stream time tells.
    "letters": "a e 9050, a f 9170, b g 9180, z z 9900",
    "visits": "a d 9040, b y 9130, a e 9230, z z 9900",
    # l7 would overwrite l1 if the join's sequence number began again.
    "left": "a l7 9000, b l8 9000, c l9 9060, z z 9900",
    "right": "a r4 9050, f r5 9080",
    "prices": "tea 4 9120",
    "orders": "old o7 9155, tea o8 9210, jam o9 9220, z z 9900",
    "owners": "ann Anna 9100",
    "homes": "z Bern 9900",
    "parts": "open b 9070, open c 9080, done a 9090, done d 9100, z a 9900, done e 9910",
    # This gives no result. Once it is committed, so is the advance before it.
    "ticks": "a skip 4 1",
}
# The topics in which the release must leave records of SECOND, or ones that came of them.
STALLED = {
    "cities-repartition",
    "owned-subscription-registration-topic",
    "owned-subscription-response-topic",
    "ticks",
}

# All that is sent after the upgrade, by story and key, with a key's values sorted. A cache decides
# which updates of these tables are sent, so only each key's last is compared.
TABLES = {"table", "unlogged-table", "foreign-key", "regroup"}
SLIDING = {
    # Those that end at a record...
    "a 8900-9000": "a",
    "a 8940-9040": "ad",
    "a 8980-9080": "abd",
    "a 9090-9190": "c",
    "a 9130-9230": "ce",
    "b 8990-9090": "x",
    "b 9030-9130": "xy",
    # ...and those that start just after one.
    "a 9001-9101": "bd",
    "a 9041-9141": "b",
    "a 9191-9291": "e",
    "b 9091-9191": "y",
}
SESSIONS = {"a 9000-9080": "abd", "a 9190-9230": "ce", "b 9090-9130": "xy"}
RESULTS = {
    "table": {"a": "acdef", "b": "bg", "z": "z"},
    "unlogged-table": {"a": "acdef", "b": "bg", "z": "z"},
    "time-limit": {"a": "acdef", "b": "bg", "h": "h"},
    "tumbling": {"a 9100-9200": "cdf", "b 9100-9200": "g", "h 9100-9200": "h"},
    "hopping": {
        "a 9100-9200": "cdf",
        "b 9100-9200": "g",
        "h 9100-9200": "h",
        "a 9150-9250": "df",
        "b 9150-9250": "g",
        "h 9150-9250": "h",
    },
    "timers": {"a": "9470", "b": "9480", "h": "9465", "punctuation": "9900"},
    "sliding": SLIDING,
    "unlogged-sliding": SLIDING,
    "session": SESSIONS,
    "unlogged-session": SESSIONS,
    "join": {
        "a": "l1+r4, l2+r4, l7+r4",
        "b": "l3+none, l4+none, l8+none",
        "c": "l9+r1",
        "d": "l5+none",
        "e": "none+r2",
        "f": "l6+r5",
    },
    "versioned": {
        "tea": "o1+1, o2+0, o4+2, o6+4, o8+3",
        "jam": "o3+5, o5+none, o9+none",
        "old": "o7+none",
    },
    "global": {"tea": "o8+Tea", "jam": "o9+Jam"},
    "foreign-key": {"rex": "ann+Anna", "@response": "bob+Bob", "kit": "@registration+Reg"},
    "regroup": {"Oslo": "d", "Rome": "ab", "@repartition": "c"},
    "aggregator": {
        "open": "completed abc",
        "done": "completed abcd, open e",
        "slow": "timed out a",
        "z": "open a",
    },
    "advance": {"a 0-10": "ab", "@ticks 0-10": "c"},
}
# Stores that have no changelog are lost with the disk, and then have only what was UNREAD.
RESULTS_WITHOUT_DISK = RESULTS | {
    "unlogged-table": {"a": "ef", "b": "g", "z": "z"},
    "unlogged-sliding": {"a 8940-9040": "d", "a 9130-9230": "e", "b 9030-9130": "y"},
    "unlogged-session": {"a 9040-9040": "d", "a 9230-9230": "e", "b 9130-9130": "y"},
}


def by_story(results: list[tuple[str, str]]) -> dict[str, dict[str, str]]:
    """Puts the keys and values of the results topic into the form of RESULTS."""
    sent: dict[str, dict[str, list[str]]] = {}
    for story_and_key, value in results:
        story, key = story_and_key.split(" ", 1)
        values = sent.setdefault(story, {}).setdefault(key, [])
        if story in TABLES:
            values.clear()
        values.append(value)
    return {
        story: {key: ", ".join(sorted(values)) for key, values in keys.items()}
        for story, keys in sent.items()
    }
