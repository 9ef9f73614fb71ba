from affetto.adapters.bridge.bridge import Bridge
from affetto.adapters.bridge.cde import Cde
from affetto.adapters.bridge.lstm import Lstm
from affetto.adapters.bridge.settings import BridgeSettings
from affetto.adapters.settings import Additions


def chosen_bridge(channels: int, frame_seconds: float, additions: Additions) -> Bridge:
    if additions.cde:
        return Cde(channels, frame_seconds, additions.cde)
    return Lstm(channels, frame_seconds, additions.lstm or BridgeSettings())
