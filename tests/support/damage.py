"""The ways a report gets saved, pasted and broken."""

import gzip
import json
import re


def _each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


def _forum(text):
    text = re.sub(r'"([^"\n]*)"', r"“\1”", text)
    return text.replace("+-", "±").replace("...", "…").replace(" -- ", " – ").encode()


#: After each of these, a report must give the same figures.
HARMLESS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf16-no-bom": lambda text: f"\n\n{text}".encode("utf-16-le"),
    "reset-noise": lambda text: b"\xff\x00\x00" + text.encode(),
    "stray-bytes": lambda text: b"caf\xe9 \xff\n" + text.encode() + b"\n\xfe\x00\n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "ansi": _each_line(lambda line: f"\x1b[1;32m{line}\x1b[0m"),
    "progress-bar": lambda text: (" 10%|#  | 1/9\r100%|###| 9/9\r" + text).encode(),
    "timestamps": _each_line(lambda line: f"2026-03-01T10:20:30.123Z {line}"),
    "logcat": _each_line(lambda line: f"03-01 10:20:30.123  4321  4322 I native  : {line}"),
    "quoted": _each_line(lambda line: f"> {line}"),
    "indented": _each_line(lambda line: f"    {line}"),
    "gutter": _each_line(lambda line: line if line.rstrip().endswith("|") else f"| {line}"),
    "fenced": lambda text: (
        f"Hi all, why is this slow?\n\n```text\n{text}\n```\nAny idea?\n".encode()
    ),
    "prompt": lambda text: f"pi@board:~$ cat report\n{text}\npi@board:~$ ".encode(),
    "collapsed": _each_line(lambda line: re.sub(r" +", " ", line).strip(" ")),
    "no-break-spaces": lambda text: text.replace("  ", "\u00a0 ").encode(),
    "forum-typography": _forum,
}

_JUNK = [
    None,
    True,
    -1,
    0,
    1e308,
    2**64,
    -0.5,
    "",
    "x",
    "[/x]\x1b[2J",
    "NaN",
    [],
    [[]],
    {},
    {"a": 1},
]
_JUNK_WORDS = ["", "-1", "nan", "1e999", "9" * 30, "[/x]", "=1+1", "名前", '"', ",", "|", "٣", "²"]


def mutate(text, rng):
    """Break a report at random: cut it, move its lines about, or change words or JSON values."""
    if text.lstrip()[:1] in "[{" and rng.random() < 0.7:
        try:
            return json.dumps(_mutate_json(json.loads(text), rng))
        except ValueError:
            pass
    lines = text.splitlines() or [""]
    a, b = sorted(rng.randrange(len(lines)) for _ in range(2))
    kind = rng.choice(["cut", "behead", "drop", "shuffle", "duplicate", "words", "words"])
    if kind == "cut":
        return text[: rng.randrange(len(text) + 1)]
    if kind == "behead":
        return text[rng.randrange(len(text) + 1) :]
    if kind == "drop":
        del lines[a : b + 1]
    elif kind == "shuffle":
        lines[a:b] = rng.sample(lines[a:b], b - a)
    elif kind == "duplicate":
        lines[a:a] = lines[a : b + 1]
    else:
        for n in rng.choices(range(len(lines)), k=rng.choice([1, 5, 40])):
            words = re.split(r"([ ,;\t]+)", lines[n])
            words[rng.randrange(len(words))] = rng.choice(_JUNK_WORDS)
            lines[n] = "".join(words)
    return "\n".join(lines)


def _mutate_json(root, rng):
    for _ in range(rng.choice([1, 1, 3, 10])):
        node = root
        while isinstance(node, (dict, list)) and node:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if isinstance(node[key], (dict, list)) and node[key] and rng.random() < 0.85:
                node = node[key]
                continue
            if rng.random() < 0.25:
                del node[key]
            else:
                node[key] = json.loads(json.dumps(rng.choice(_JUNK)))
            break
    return root
