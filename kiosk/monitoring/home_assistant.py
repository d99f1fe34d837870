"""The door's sensors, as Home Assistant's MQTT discovery describes them. None of them takes a command."""

import hashlib
import json
from importlib.metadata import version

from kiosk.settings.sections import Settings


def discovery(settings: Settings, topic: str) -> dict[str, str]:
    """The messages to retain, by topic, for the door that publishes under `topic`."""
    if not (prefix := settings.mqtt.discovery_prefix.rstrip("/")):
        return {}
    node = f"hand_kiosk_{hashlib.sha256(topic.encode()).hexdigest()[:12]}"  # a door's name may hold anything
    device = {"name": settings.door.name, "model": "hand-kiosk", "sw_version": version("hand-kiosk")}

    def sensor(key: str, name: str, source: str, value: str, **more: object) -> str:
        return json.dumps(
            {
                "name": name,
                "unique_id": f"{node}_{key}",
                "device": {"identifiers": [node], **device},
                "availability_topic": f"{topic}/availability",
                "state_topic": f"{topic}/{source}",
                "value_template": f"{{{{ {value} }}}}",
                **more,
            }
        )

    def flag(key: str, name: str, device_class: str, on: bool = True) -> str:
        """A null in the state is rendered as None, which Home Assistant shows as unknown."""
        payloads = {"payload_on": str(on), "payload_off": str(not on)}
        return sensor(key, name, "state", f"value_json.{key}", device_class=device_class, **payloads)

    relay = settings.relay
    sensors = {  # an empty message withdraws a sensor that the door no longer has
        ("binary_sensor", "unlocked"): flag("unlocked", "Lock", "lock") if relay.can.open else "",
        ("binary_sensor", "door_open"): flag("door_open", "Door", "door") if relay.contact_input else "",
        ("binary_sensor", "in_service"): flag("in_service", "Out of service", "problem", on=False),
        ("binary_sensor", "lockdown"): flag("lockdown", "Lockdown", "safety"),
        ("sensor", "event"): sensor("event", "Last event", "event", "value_json.kind", force_update=True),
    }
    return {f"{prefix}/{kind}/{node}/{key}/config": config for (kind, key), config in sensors.items()}
