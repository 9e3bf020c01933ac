#!/usr/bin/python3
"""Runs the examples and the launch lines of the docs on a generated scene, all on loopback."""

import json
import math
import os
import queue
import re
import signal
import socket
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path
from typing import Any

import gi
import paho.mqtt.client as mqtt

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
gi.require_version("GdkPixbuf", "2.0")
from gi.repository import GdkPixbuf, GLib, Gst, GstRtspServer  # noqa: E402

PROGRAMS = Path(os.environ["RPCA_EXAMPLES"])
ROOT = Path(__file__).resolve().parent.parent
NEEDS_HARDWARE = r"\b(nv\w+|cuda(up|down)load|rtspsrc|(rtsp|https?)://|backend=cuda)"
LAUNCH_LINE = r"^(?://)? *((?:\w+=\S+ )*gst-launch-1\.0 .*)"
WATCHER = ROOT / "examples" / "watch_cameras.py"
WIDTH, HEIGHT, FPS, FRAMES = 128, 96, 25, 150
VISIT = range(80, 105)
KEY_INTERVAL = 20
PATIENCE = 60  # seconds


def scene(visitor_left: int | None = None, shift: int = 0) -> bytes:
    picture = bytearray(
        round(
            90
            + 20 * math.sin((x + shift) / 5 + y * y / 900)
            + 20 * math.sin(y / 4 - (x + shift) / 19)
        )
        for y in range(HEIGHT)
        for x in range(WIDTH)
    )
    if visitor_left is not None:
        for y in range(30, 60):
            picture[y * WIDTH + visitor_left : y * WIDTH + visitor_left + 14] = (
                bytes([220 - y]) * 14
            )
    return bytes(picture)


def run(*command: str | Path, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, input=given, capture_output=True, timeout=PATIENCE, check=False)


def piped(elements: str, given: bytes) -> bytes:
    launch = f"gst-launch-1.0 -q fdsrc ! {elements} ! fdsink sync=false"
    return run(*launch.split(), given=given).stdout


def still(name: str) -> bytes:
    encoder = "pngenc" if name.endswith(".png") else "jpegenc"
    return piped(
        f"rawvideoparse format=gray8 width={WIDTH} height={HEIGHT} ! videoconvert ! {encoder}",
        scene(),
    )


def decoded(path: Path) -> list[bytes]:
    pixels = piped("decodebin ! videoconvert ! video/x-raw,format=GRAY8", path.read_bytes())
    return [pixels[at : at + WIDTH * HEIGHT] for at in range(0, len(pixels), WIDTH * HEIGHT)]


class Examples(unittest.TestCase):
    video: bytes
    movie: Path

    @classmethod
    def setUpClass(cls) -> None:
        empty = scene()
        cls.video = b"".join(
            scene(4 * (n - VISIT[0])) if n in VISIT else empty for n in range(FRAMES)
        )
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.movie = Path(folder.name, "a yard #1.mkv")
        cls.movie.write_bytes(
            piped(
                f"rawvideoparse format=gray8 width={WIDTH} height={HEIGHT} framerate={FPS}/1"
                " ! videoconvert ! video/x-raw,format=I420"
                f" ! x264enc key-int-max={KEY_INTERVAL} pass=quant option-string=scenecut=0"
                " ! matroskamux streamable=true",
                cls.video,
            )
        )

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *command: str | Path) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def test_launch_lines_in_the_docs(self) -> None:
        pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("gst/elements/*.cpp")]
        text = "\n".join(page.read_text(encoding="utf-8") for page in pages).replace("\\\n", " ")
        lines = re.findall(LAUNCH_LINE, text, re.MULTILINE)
        self.assertTrue(lines)
        for line in lines:
            if re.search(NEEDS_HARDWARE, line):
                continue
            with self.subTest(line), tempfile.TemporaryDirectory() as folder:
                for name in re.findall(r"filesrc location=([\w.-]+)", line):
                    is_picture = name.endswith((".png", ".jpg"))
                    Path(folder, name).write_bytes(
                        still(name) if is_picture else self.movie.read_bytes()
                    )
                script = line.replace("autovideosink", "fakesink")
                script = re.sub(r"v4l2src( device=\S+)?", "videotestsrc", script)
                if "num-buffers" not in script:
                    script = script.replace("videotestsrc", "videotestsrc num-buffers=10")
                done = run("env", "-C", folder, "bash", "-o", "pipefail", "-c", script)
                self.assertEqual(done.returncode, 0, done.stderr)

    def test_frame_loop(self) -> None:
        command = PROGRAMS / "rpca-frame-loop", "GRAY8", str(WIDTH), str(HEIGHT), str(FPS)
        done = run(*command, given=self.video)
        self.assertEqual(done.stderr, b"motion from 3.20 s\nmotion until 4.16 s\n")
        self.assertEqual(len(done.stdout), len(self.video))
        self.assertEqual(done.stdout[(90 * HEIGHT + 45) * WIDTH + 47], 255)
        self.assertIn(b"ends inside a frame", run(*command, given=bytes(100)).stderr)
        self.assertIn(b"from 6.40 s", run(*command[:-1], "25/2", given=self.video).stderr)
        self.assertIn(b"not a frame rate", run(*command[:-1], "29,97").stderr)
        self.assertIn(b"not a whole number", run(*command[:2], "64.5", "48", "25").stderr)

    def test_split_stack(self) -> None:
        paths = [self.folder / f"{n}.png" for n in range(7)]
        for n, path in enumerate(paths):
            rgba = bytearray(
                b for level in scene(8 + 16 * n, shift=n % 3) for b in (level, level, level, 255)
            )
            rgba[4 * WIDTH * 10 * n : 4 * WIDTH * (10 * n + 2)] = bytes(4 * WIDTH * 2)
            GdkPixbuf.Pixbuf.new_from_bytes(
                GLib.Bytes(rgba), GdkPixbuf.Colorspace.RGB, True, 8, WIDTH, HEIGHT, 4 * WIDTH
            ).savev(str(path), "png", [], [])
        done = run(PROGRAMS / "rpca-split-stack", "--align", self.folder / "out", *paths)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn(b"splitting: iteration", done.stderr)
        self.assertIn(b"name the folder", run(done.args[0], *paths).stderr)
        self.assertIn(b"--rank must", run(done.args[0], "--rank=7", self.folder, *paths).stderr)
        plate, change = (
            GdkPixbuf.Pixbuf.new_from_file(str(self.folder / f"out/3-2-{part}.png")).get_pixels()[
                ::3
            ]
            for part in ("low-rank", "sparse")
        )
        errors = [abs(a - b) for a, b in zip(plate, scene(), strict=True)]
        # Most pictures do not reach the first two columns.
        self.assertLess(max(error for at, error in enumerate(errors) if at % WIDTH >= 2), 8)
        self.assertGreater(change[45 * WIDTH + 48], 30)

    def test_clip_is_the_original_from_a_key_frame_before_the_event(self) -> None:
        done = run(PROGRAMS / "rpca-record-clips", self.movie, self.folder, "gap=0.4")
        self.assertEqual(done.returncode, 0, done.stderr)
        (clip,) = self.folder.glob("*.mkv")
        frames = decoded(clip)
        self.assertIn(len(frames) + KEY_INTERVAL, range(VISIT[-1] + 10, VISIT[-1] + 16))
        # The last few may lack the B-frames between them.
        self.assertTrue(frames[:-4] == decoded(self.movie)[KEY_INTERVAL:][: len(frames) - 4])
        (thumbnail,) = decoded(clip.with_suffix(".jpg"))
        self.assertGreater(max(thumbnail), 170)
        self.assertIn(
            b"'gap=soon'",
            run(PROGRAMS / "rpca-record-clips", self.movie, self.folder, "gap=soon").stderr,
        )

    def test_recorders_share_a_folder_and_take_any_name(self) -> None:
        (self.folder / "cam:1.mkv").symlink_to(self.movie)
        command = "env", "-C", self.folder, PROGRAMS / "rpca-record-clips", "cam:1.mkv", "entrée"
        recorders = [self.start(*command) for _ in range(3)]
        named = {self.folder / each.communicate()[0].decode().strip() for each in recorders}
        self.assertEqual(len(named), 3)
        self.assertEqual(named, set(self.folder.glob("entrée/*.mkv")))

    def test_watcher_refuses_mistyped_arguments(self) -> None:
        for mistake, advice in (
            ("door=b.mkv", b"same NAME"),
            ("--broker=127.0.0.1:1883", b"--port"),
            ("--prefix=home/#", b"wildcards"),
        ):
            done = run(WATCHER, "--broker=127.0.0.1", "door=a.mkv", mistake)
            self.assertIn(advice, done.stderr.splitlines()[-1])

    def test_clip_from_a_camera(self) -> None:
        Gst.init(None)
        (self.folder / "camera.mkv").symlink_to(self.movie)
        factory = GstRtspServer.RTSPMediaFactory()
        factory.set_launch(
            f'( filesrc location="{self.folder}/camera.mkv" ! matroskademux'
            " ! h264parse ! rtph264pay name=pay0 config-interval=-1 )"
        )
        server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
        server.get_mount_points().add_factory("/yard", factory)
        server.attach(None)
        loop = GLib.MainLoop()
        threading.Thread(target=loop.run, daemon=True).start()
        self.addCleanup(loop.quit)
        recorder = self.start(
            PROGRAMS / "rpca-record-clips",
            f"rtsp://127.0.0.1:{server.get_bound_port()}/yard",
            self.folder,
            "gap=0.4",
        )
        assert recorder.stdout is not None
        clip = Path(recorder.stdout.readline().decode().strip())
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.wait(PATIENCE), 0)
        self.assertGreater(len(decoded(clip)), 2 * FPS + len(VISIT))

    def test_watcher_publishes_each_camera(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        settings = self.folder / "mosquitto.conf"
        settings.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_dest none\n")
        self.start("/usr/sbin/mosquitto", "-c", settings)
        inbox: queue.Queue[Any] = queue.Queue()
        version = getattr(mqtt, "CallbackAPIVersion", None)
        client = mqtt.Client(version.VERSION2) if version else mqtt.Client()
        client.on_connect = lambda *_: client.subscribe("rpca/#", qos=1)
        client.on_subscribe = lambda *_: inbox.put(None)
        client.on_message = lambda _client, _data, message: inbox.put(message)
        client.connect_async("127.0.0.1", port)
        client.loop_start()
        self.addCleanup(client.loop_stop)
        self.addCleanup(client.disconnect)
        inbox.get(timeout=PATIENCE)

        done = run(
            WATCHER,
            "--broker",
            "127.0.0.1",
            "--port",
            str(port),
            f"door={self.movie}",
            f"absent={self.folder}/none.mkv",
            f"gate={self.movie}",
        )
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, rb"^(absent: .*\n)+$")
        said: dict[str, list[Any]] = {}
        while sum(len(said.get(f"rpca/{name}/motion", [])) for name in ("door", "gate")) < 4:
            message = inbox.get(timeout=PATIENCE)
            said.setdefault(message.topic, []).append(json.loads(message.payload))
        for name in "door", "gate":
            start, end = said[f"rpca/{name}/motion"]
            self.assertEqual((start["state"], end["state"]), ("start", "end"))
            self.assertEqual(end["timestamp"] - start["timestamp"], (len(VISIT) - 1) * 10**9 // FPS)
            seen = said[f"rpca/{name}/objects"][-1]
            self.assertGreater(seen["score"], 0.02)
            self.assertAlmostEqual(seen["objects"][0]["y"], 30, delta=4)


if __name__ == "__main__":
    unittest.main()
