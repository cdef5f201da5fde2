"""Lay patches over an analysis. A patch names times and labels, never rows, so it fits a later analysis too."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypedDict

from earmark.analysis.spans import Span, bridged
from earmark.result import Tag
from earmark.vocabulary import OVERLAPPING_LAYERS

NUMBERED_LAYERS = ("piece", "phrase")
INSIDE_PIECES = ("section", "phrase")
SLIVER_S = 1.0
OVERHANG_S, OVERHANG_SHARE = 10.0, 0.2


class Patch(TypedDict):
    """Clear some stretches of a layer, or of one label in it, and then put tags there."""

    layer: str
    label: str | None
    spans: list[Span]
    whole: bool  # the spans stand for whole tags, which another analysis may draw a little wider
    tags: list[Tag]


def corrected(found: Iterable[Tag], patches: Sequence[Patch]) -> list[Tag]:
    """The tags after the patches, applied in order. A layer that no patch reaches is returned as it came."""
    layers: dict[str, list[Tag]] = defaultdict(list)
    for tag in found:
        layers[tag["layer"]].append(tag)
    patched = {patch["layer"] for patch in patches}
    follows_pieces = set(INSIDE_PIECES) & set(layers) if "piece" in patched else set()
    for layer in sorted(patched | follows_pieces, key=lambda layer: (layer != "piece", layer)):
        tags = sorted(layers[layer], key=_start)
        if layer in follows_pieces:
            tags = [part for piece in layers["piece"] for part in _fitted(tags, piece)]
        for patch in patches:
            if patch["layer"] == layer:
                tags = sorted([*_cleared(tags, patch), *patch["tags"]], key=_start)
        if layer in NUMBERED_LAYERS:
            tags = _numbered(tags, layers["piece"] if layer == "phrase" else [])
        layers[layer] = tags
    return [tag for tags in layers.values() for tag in tags]


def bound_up_with(layers: Iterable[str]) -> set[str]:
    """These layers, and all that `corrected` needs or changes along with them."""
    chosen, form = set(layers), {"piece", *INSIDE_PIECES}
    return chosen | form if chosen & form else chosen


def moved(tag: Tag, start: float, end: float) -> Tag:
    copy = tag.copy()
    copy["start"], copy["end"] = start, end
    return copy


def _start(tag: Tag) -> float:
    return tag["start"]


def _end(tag: Tag) -> float:
    return tag["end"]


def _cleared(tags: list[Tag], patch: Patch) -> list[Tag]:
    spans = bridged([(start, end) for start, end in patch["spans"]])
    if not spans:
        return tags
    starts, ends = [span[0] for span in spans], [span[1] for span in spans]
    kept: list[Tag] = []
    overhangs: list[Span] = []
    for tag in tags:
        reaching = spans[bisect_right(ends, tag["start"]) : bisect_left(starts, tag["end"])]
        if not reaching or patch["label"] not in (None, tag["label"]):
            kept.append(tag)
        elif patch["layer"] == "motif":  # an occurrence is there or not, and may overlap the next of its name
            if not any(_is_occurrence(tag, span, patch["whole"]) for span in reaching):
                kept.append(tag)
        else:
            for rest in _outside(tag, reaching):
                if patch["whole"] and _is_overhang(tag, rest):
                    overhangs.append(rest)
                else:
                    kept.append(moved(tag, *rest))
    if overhangs and patch["layer"] not in OVERLAPPING_LAYERS:  # neighbours close the gaps
        later, earlier = dict(overhangs), {end: start for start, end in overhangs}
        kept = [moved(t, earlier.get(t["start"], t["start"]), later.get(t["end"], t["end"])) for t in kept]
    return kept


def _outside(tag: Tag, spans: list[Span]) -> Iterator[Span]:
    start = tag["start"]
    for first, last in [*spans, (tag["end"], tag["end"])]:
        if first > start:
            yield start, first
        start = last


def _is_overhang(tag: Tag, rest: Span) -> bool:
    allowed = max(SLIVER_S, min(OVERHANG_S, OVERHANG_SHARE * (tag["end"] - tag["start"])))
    return tag.get("source") != "person" and rest[1] - rest[0] <= allowed


def _is_occurrence(tag: Tag, span: Span, whole: bool) -> bool:
    shared = min(tag["end"], span[1]) - max(tag["start"], span[0])
    return shared > 0.5 * max(tag["end"] - tag["start"], span[1] - span[0] if whole else 0)


def _fitted(tags: list[Tag], piece: Tag) -> list[Tag]:
    """The tags that reach into a piece, cut or stretched so that they tile it."""
    start, end = piece["start"], piece["end"]
    reaching = tags[bisect_right(tags, start, key=_end) : bisect_left(tags, end, key=_start)]
    parts = [
        tag
        for tag in reaching
        if min(tag["end"], end) - max(tag["start"], start) >= min(SLIVER_S, tag["end"] - tag["start"], end - start)
    ]
    edges = [start, *(tag["start"] for tag in parts[1:]), end]
    return [moved(tag, edges[place], edges[place + 1]) for place, tag in enumerate(parts)]


def _numbered(tags: list[Tag], pieces: list[Tag]) -> list[Tag]:
    """Numbered in order, afresh in each of `pieces`."""
    counts: Counter[int] = Counter()
    numbered = [tag.copy() for tag in tags]
    for tag in numbered:
        piece = bisect_right(pieces, (tag["start"] + tag["end"]) / 2, key=_start)
        counts[piece] += 1
        tag["label"] = str(counts[piece])
    return numbered
