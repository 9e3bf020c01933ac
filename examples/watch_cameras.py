#!/usr/bin/python3
"""Watches several cameras with rpcabg, and publishes what they see to an MQTT broker as JSON.

    watch_cameras.py --broker localhost door=rtsp://camera/stream yard=yard.mp4

Topics are PREFIX/CAMERA/ and then motion, key-frame, scene or objects. MQTT_USERNAME and
MQTT_PASSWORD in the environment log in to the broker. A stream that drops is opened again.
"""

import argparse
import json
import os
import re
import signal
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import gi
import paho.mqtt.client as mqtt

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import GLib, Gst, GstVideo  # noqa: E402

OBJECTS_PERIOD = 0.5  # seconds of video between two reports of the objects in an event
RETRY_SECONDS = 5
FLUSH_SECONDS = 5

Publish = Callable[[str, dict[str, Any]], None]


def boxes(buffer: Gst.Buffer, motion: Gst.Structure) -> list[dict[str, int]]:
    with warnings.catch_warnings():
        # GValueArray is deprecated, but Python has no other way to read an array field.
        warnings.simplefilter("ignore", DeprecationWarning)
        ids = motion.get_array("ids")[1]
        regions = [
            GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, ids.get_nth(i))
            for i in range(ids.n_values)
        ]
    return [{"id": r.id, "x": r.x, "y": r.y, "width": r.w, "height": r.h} for r in regions]


class Camera:
    def __init__(self, name: str, place: str, publish: Publish, done: Callable[[], None]) -> None:
        self.name, self.publish, self.done = name, publish, done
        self.finished = self.failed = False
        self.reported_at = -Gst.SECOND
        is_uri = Gst.uri_is_valid(place) and not os.path.exists(place)
        uri = place if is_uri else Gst.filename_to_uri(place)
        self.is_file = uri.startswith("file:")
        self.pipeline = Gst.parse_launch(
            "uridecodebin name=source caps=video/x-raw(ANY) expose-all-streams=false ! videoconvert"
            " ! rpcabg name=detector output=video n-threads=1 ! fakesink"
        )
        self.pipeline.get_by_name("source").set_property("uri", uri)
        self.pipeline.get_by_name("detector").get_static_pad("src").add_probe(
            Gst.PadProbeType.BUFFER, self.on_frame
        )
        self.bus = self.pipeline.get_bus()
        self.bus.add_watch(GLib.PRIORITY_DEFAULT, lambda _, message: self.on_message(message))

    def start(self) -> None:
        self.pipeline.set_state(Gst.State.PLAYING)

    def stop(self) -> None:
        # Stopping ends an open event. Going straight to NULL would flush that message away.
        self.pipeline.set_state(Gst.State.READY)
        while message := self.bus.pop_filtered(Gst.MessageType.ELEMENT):
            self.on_message(message)
        self.pipeline.set_state(Gst.State.NULL)

    def on_frame(self, _pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        buffer = info.get_buffer()
        motion = buffer.get_custom_meta("GstRpcaMotionMeta").get_structure()
        due = abs(buffer.pts - self.reported_at) >= OBJECTS_PERIOD * Gst.SECOND
        if due and motion.get_value("in-event") and motion.get_value("objects"):
            self.reported_at = buffer.pts
            self.publish(
                f"{self.name}/objects",
                {
                    "timestamp": buffer.pts,
                    "score": motion.get_value("score"),
                    "objects": boxes(buffer, motion),
                },
            )
        return Gst.PadProbeReturn.OK

    def on_message(self, message: Gst.Message) -> bool:
        fields = message.get_structure()
        if message.type == Gst.MessageType.ELEMENT and fields.get_name().startswith("rpca-"):
            names = map(fields.nth_field_name, range(fields.n_fields()))
            self.publish(
                f"{self.name}/{fields.get_name().removeprefix('rpca-')}",
                {name: fields.get_value(name) for name in names},
            )
        elif message.type in (Gst.MessageType.ERROR, Gst.MessageType.EOS):
            if message.type == Gst.MessageType.ERROR:
                print(f"{self.name}: {message.parse_error()[0].message}", file=sys.stderr)
                self.failed = self.is_file
            self.stop()
            if self.is_file:
                self.finished = True
                self.done()
            else:
                GLib.timeout_add_seconds(RETRY_SECONDS, self.start)
        return True


def named_place(text: str) -> tuple[str, str]:
    if match := re.fullmatch(r"([\w -]+)=(.+)", text):
        return match[1], match[2]
    raise argparse.ArgumentTypeError("write NAME=URI, with letters, digits, '-' or '_' in NAME")


def connect(host: str, port: int) -> mqtt.Client:
    # paho-mqtt 2 asks which callback API is meant; version 1 has no such argument.
    version = getattr(mqtt, "CallbackAPIVersion", None)
    client = mqtt.Client(version.VERSION2) if version else mqtt.Client()
    if "MQTT_USERNAME" in os.environ:
        client.username_pw_set(os.environ["MQTT_USERNAME"], os.environ.get("MQTT_PASSWORD"))
    client.max_queued_messages_set(10000)
    client.connect(host, port)
    deadline = time.monotonic() + FLUSH_SECONDS
    while not client.is_connected():
        if client.loop() != mqtt.MQTT_ERR_SUCCESS or time.monotonic() > deadline:
            raise ConnectionError("not accepted; check MQTT_USERNAME and MQTT_PASSWORD")
    client.loop_start()
    return client


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cameras", nargs="+", type=named_place, metavar="NAME=FILE|URI")
    parser.add_argument("--broker", required=True, metavar="HOST")
    parser.add_argument("--port", type=int, default=1883)
    parser.add_argument("--prefix", default="rpca")
    arguments = parser.parse_args()
    if len(dict(arguments.cameras)) < len(arguments.cameras):
        parser.error("two cameras have the same NAME")
    if arguments.broker.count(":") == 1 or "/" in arguments.broker:
        parser.error("--broker takes only the host; give the port with --port")
    if re.search("[#+]", arguments.prefix):
        parser.error("--prefix cannot hold MQTT's wildcards, '#' and '+'")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    Gst.init(None)
    if Gst.ElementFactory.find("rpcabg") is None:
        sys.exit("GStreamer has no rpcabg: install the plugin, or set GST_PLUGIN_PATH")
    try:
        client = connect(arguments.broker, arguments.port)
    except OSError as error:
        sys.exit(f"the broker at {arguments.broker}:{arguments.port}: {error}")
    last_sent: mqtt.MQTTMessageInfo | None = None

    def publish(topic: str, fields: dict[str, Any]) -> None:
        nonlocal last_sent
        last_sent = client.publish(f"{arguments.prefix}/{topic}", json.dumps(fields), qos=1)

    def quit_if_done() -> None:
        if all(camera.finished for camera in cameras):
            loop.quit()

    loop = GLib.MainLoop()
    cameras = [Camera(name, place, publish, quit_if_done) for name, place in arguments.cameras]
    for number in (signal.SIGINT, signal.SIGTERM):
        GLib.unix_signal_add(GLib.PRIORITY_DEFAULT, number, loop.quit)
    for camera in cameras:
        camera.start()
    loop.run()
    for camera in cameras:
        camera.stop()
    if last_sent is not None and last_sent.rc == mqtt.MQTT_ERR_SUCCESS:
        last_sent.wait_for_publish(FLUSH_SECONDS)
    client.disconnect()
    client.loop_stop()
    sys.exit(any(camera.failed for camera in cameras))


if __name__ == "__main__":
    main()
