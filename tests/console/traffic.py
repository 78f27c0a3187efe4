"""What a page has asked for and been sent, judged from its WebSocket frames alone."""

import json
import time
from itertools import product

from rig import Json

Regions = set[tuple[int, int]]


def region_of(message: Json) -> tuple[int, int]:
    return message.get("x", 0), message.get("z", 0)


def regions_under(west: float, south: float, east: float, north: float) -> Regions:
    def indices(least: float, most: float) -> range:
        return range(max(0, int((least + 4096) // 128)), min(63, int((most + 4096) // 128)) + 1)

    return set(product(indices(west, east), indices(south, north)))


class Traffic:
    def __init__(self) -> None:
        self.sent: list[tuple[float, Json]] = []
        self.streams: dict[int, Regions] = {}
        self.forget()

    def forget(self) -> None:
        """Starts a new account. What is watched stays so."""
        self.sent.clear()
        self.asked: Regions = set()
        self.received: dict[str, Regions] = {}

    @property
    def watched(self) -> Regions:
        return set().union(*self.streams.values())

    @property
    def fetched(self) -> Regions:
        """Those of which anything at all was asked for or sent."""
        return self.asked.union(*self.received.values())

    def calls(self, method: str) -> list[Json]:
        return [frame["message"] for _, frame in self.sent if frame.get("method", "").endswith(f"/{method}")]

    def note_sent(self, text: str) -> None:
        frame = json.loads(text)
        self.sent.append((time.monotonic(), frame))
        call, message = frame["call"], frame.get("message", {})
        added = {region_of(region) for region in message.get("watch", {}).get("regions", [])}
        removed = {region_of(region) for region in message.get("unwatch", {}).get("regions", [])}
        if added or removed:
            self.streams[call] = (self.streams.get(call, set()) - removed) | added
            self.asked |= added
        if frame.get("cancel"):
            self.streams.pop(call, None)
        if frame.get("method", "").endswith("/GetOverview"):
            (west, south), (east, north) = region_of(message["least"]), region_of(message["most"])
            self.asked |= set(product(range(west, east + 1), range(south, north + 1)))

    def note_received(self, text: str) -> None:
        frame = json.loads(text)
        if "status" in frame:
            self.streams.pop(frame["call"], None)
        for event in frame.get("message", {}).get("events", []):
            if at := (event.get("regionSnapshot") or event.get("regionChange") or {}).get("at"):
                self.received.setdefault(at.get("layer", "LAYER_ITEMS"), set()).add(region_of(at["region"]))
