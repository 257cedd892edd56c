"""Prints the types and samples of a pprof profile, read as profile.proto defines them."""

import gzip
import io
import sys
from collections import defaultdict
from typing import Any


def varint(stream: io.BytesIO) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (varint(stream) << 7)


def fields(data: bytes) -> dict[int, list[Any]]:
    stream, found = io.BytesIO(data), defaultdict(list)
    while stream.tell() < len(data):
        tag, value = varint(stream), varint(stream)
        found[tag >> 3].append(stream.read(value) if tag & 7 == 2 else value)
    return found


with gzip.open(sys.argv[1]) as file:
    profile = fields(file.read())
texts = [text.decode() for text in profile[6]]
names = {function[1][0]: texts[function[2][0]] for function in map(fields, profile[5])}
frames = {
    location[1][0]: [f"{names[line[1][0]]}:{line[2][0]}" for line in map(fields, location[4])]
    for location in map(fields, profile[4])
}
print(*(f"{texts[kind[1][0]]}/{texts[kind[2][0]]}" for kind in map(fields, profile[1])))
for sample in map(fields, profile[2]):
    print(*(frame for location in sample[1] for frame in frames[location]), "=", *sample[2])
