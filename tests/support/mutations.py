"""Hypothesis strategies that damage good input in small ways, as people and disks do."""

import contextlib
import json
import re

import numpy as np
import safetensors.numpy
from hypothesis import strategies as st

from plyzero.engine.errors import InputError, describe

ODD_WORDS = [
    *("", "0", "-1", "0.5", "1e999", "nan", "99999999999999999999", "9" * 5000, "٣", "²", "ß", "İ"),
    *("pass", "swap", "resign", "a1", "zz", "B", "W", "~nobody", "\x00", "\udcff", "\x1b[2J"),
    *"()[]{};:,.=\\\"'#* \n\r\t",
]
ODD_VALUES = [None, True, -1, 0, 3, 10**400, 0.5, float("nan"), "", "x", [], [1], {}, {"a": 1}]
ODD_NUMBERS = [-1, 0, 1, 2, 100, 2**31 - 1, np.nan, np.inf]


@st.composite
def spliced(draw, pieces, oddities):
    """With a few runs of pieces dropped, doubled, moved or replaced, or the end cut off."""
    pieces = list(pieces)
    for _ in range(draw(st.integers(1, 3))):
        start, other = (draw(st.integers(0, len(pieces))) for _ in range(2))
        run = slice(start, start + draw(st.integers(1, 3)))
        match draw(st.sampled_from(["replace", "insert", "drop", "copy", "borrow", "cut"])):
            case "replace":
                pieces[start : start + 1] = [draw(oddities)]
            case "insert":
                pieces.insert(start, draw(oddities))
            case "drop":
                del pieces[run]
            case "copy":
                pieces[other:other] = pieces[run]
            case "borrow":
                pieces[start : start + 1] = pieces[other : other + 1]
            case "cut":
                del pieces[start:]
    return pieces


def mutated_text(*texts):
    choices = [re.findall(r"\w+|\W", text) for text in texts]
    return st.one_of([spliced(c, st.sampled_from(ODD_WORDS)).map("".join) for c in choices])


def mutated_bytes(data):
    return spliced(data, st.integers(0, 255)).map(bytes)


@st.composite
def mutated_json(draw, value):
    """With one value, at any depth, replaced or left out."""
    keys = list(value) if isinstance(value, dict) else []
    keys = range(len(value)) if isinstance(value, list) else keys
    if not keys or draw(st.integers(0, 7)) == 7:
        return draw(st.sampled_from(ODD_VALUES))
    key, changed = draw(st.sampled_from(keys)), value.copy()
    changed[key] = draw(mutated_json(value[key]))
    if draw(st.integers(0, 7)) == 7:
        del changed[key]
    return changed


@st.composite
def mutated_tensors(draw, path):
    """A safetensors file with broken bytes, or one that is well formed but says odd things."""
    kind = draw(st.sampled_from(["header", "number", "shape", "type", "missing", "bytes"]))
    if kind == "bytes":
        data = path.read_bytes()
        return draw(mutated_bytes(data[:2000])) + data[2000:]
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["plyzero"])
    arrays = safetensors.numpy.load_file(path)
    name = draw(st.sampled_from(sorted(arrays)))
    array = arrays.pop(name)
    with np.errstate(all="ignore"):
        if kind == "header":
            header = draw(mutated_json(header))
        elif kind == "number":
            number = np.array(draw(st.sampled_from(ODD_NUMBERS))).astype(array.dtype)
            array.flat[draw(st.integers(0, array.size - 1))] = number
        elif kind == "shape":
            flat = array.ravel()
            array = draw(st.sampled_from([array[None], flat, flat[1:], flat[:0], flat[0]]))
        elif kind == "type":
            array = array.astype(draw(st.sampled_from([bool, np.int8, np.uint64, np.float64])))
    arrays |= {} if kind == "missing" else {name: np.array(array)}
    return safetensors.numpy.save(arrays, {"plyzero": json.dumps(header)})


def written(path, content):
    is_text = isinstance(content, str)
    path.unlink(missing_ok=True)  # ext4 sends a file that is overwritten to the disk at once
    path.write_bytes(content.encode(errors="surrogateescape") if is_text else content)
    return path


@contextlib.contextmanager
def accepted_or_refused(naming=""):
    """Any other exception fails the test."""
    try:
        yield
    except InputError as error:
        assert naming in str(error)
        assert 0 < len(describe(error)) < 1000 and describe(error).isprintable()
