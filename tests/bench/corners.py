#!/usr/bin/python3
"""Looks for slow corners: every mode, output, format and size, threads, streams and idling.

A ratio beyond its limit is printed in bold. This needs only GStreamer's tools and plain Python.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import (
    ENVIRONMENT,
    Size,
    existing_path,
    launch_command,
    milliseconds,
    positive,
    print_header,
    print_row,
    raw_caps,
    raw_parser,
    run,
    run_driver,
)

HD, UHD = Size(1280, 720), Size(3840, 2160)
SIZES = [Size(320, 240), HD, Size(1920, 1080), UHD]
ACTS = {
    "plain": "identity",
    "brighter": "videobalance brightness=0.2",
    "cut": "videoflip method=rotate-180",
}
SOURCE_FRAMES = 12
# Each fifth of a run. Most is plain, so that the median is that of an ordinary frame.
PLOT = ["plain", "plain", "plain", "brighter", "cut"]
# These take long over a frame, and about as long over each, so they get fewer.
SLOW_CASE = re.compile("denoise|fourier")
SLOW_FRAMES = 10
STREAMS = 16

MAX_FORMAT_RATIO = 1.5
MAX_OUTPUT_RATIO = 1.5
MAX_PLATE_RATIO = 2.5
MAX_SIZE_RATIO = 1.3
MAX_WORST_RATIO = 3
MIN_STREAMS_RATIO = 0.9


@dataclass(frozen=True)
class Footage:
    """A folder of raw frames named 0, 1, 2 and so on."""

    folder: Path
    pixel_format: str
    size: Size
    count: int


@dataclass(frozen=True)
class Timing:
    """In seconds. The first frame allocates, so only `mean` includes it."""

    median: float
    worst: float
    mean: float

    @staticmethod
    def of(rounds: list[Any]) -> "Timing":
        """Each frame counts at its quickest of the rounds, which leaves out interruptions."""
        frames = [min(times) for times in zip(*(each["frames"] for each in rounds), strict=True)]
        working = frames[rounds[0]["start_up"] :]
        return Timing(statistics.median(working), max(working), statistics.mean(frames))


def ratio_cell(ratio: float, holds: bool) -> str:
    return f"{ratio:.2f}" if holds else f"**{ratio:.2f}**"


def at_most(ratio: float, limit: float) -> str:
    return ratio_cell(ratio, ratio <= limit)


class Bench:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments = arguments
        self.scratch = scratch
        self.loaded: tuple[str, Size] | None = None
        listed = run_driver("bench-frames", [])
        self.samples: dict[str, float] = listed["samples_a_pixel"]
        self.cases = [case for case in listed["cases"] if re.search(arguments.cases, case)]
        # The first case of each element stands for it.
        self.leading = list({case.split()[0]: case for case in reversed(self.cases)}.values())[::-1]

    def decode(self, pixel_format: str, size: Size) -> None:
        for stale in self.scratch.glob("*.raw"):
            stale.unlink()
        caps = raw_caps(pixel_format, size).partition(",framerate")[0]
        branches = " ".join(
            f"t. ! queue ! {change} ! videoscale add-borders=false ! videoconvert ! "
            f"{caps} ! multifilesink location={act}-%d.raw"
            for act, change in ACTS.items()
        )
        run(
            launch_command(
                f"uridecodebin uri={self.arguments.video.as_uri()} ! videoconvert ! "
                f"video/x-raw,format=I420 ! identity eos-after={SOURCE_FRAMES + 1} ! "
                f"tee name=t {branches}"
            ),
            folder=self.scratch,
        )
        self.loaded = (pixel_format, size)

    def footage(self, case: str, pixel_format: str, size: Size) -> Footage:
        """A few frames back and forth; then the light jumps, and then there is a cut."""
        if self.loaded != (pixel_format, size):
            self.decode(pixel_format, size)
        count = self.arguments.frames
        count = min(count, SLOW_FRAMES) if SLOW_CASE.search(case) else count
        decoded = len(list(self.scratch.glob("plain-*.raw")))
        swing = [*range(decoded), *range(decoded - 2, 0, -1)]
        for index in range(count):
            link = self.scratch / str(index)
            link.unlink(missing_ok=True)
            act = PLOT[index * len(PLOT) // count]
            link.symlink_to(f"{act}-{swing[index % len(swing)]}.raw")
        return Footage(self.scratch, pixel_format, size, count)

    def play(
        self, case: str, pixel_format: str, size: Size, threads: int = 1, streams: int = 1
    ) -> Any:
        footage = self.footage(case, pixel_format, size)
        frames = (footage.folder, pixel_format, size.width, size.height, footage.count)
        return run_driver("bench-frames", [case, *frames, self.arguments.backend, threads, streams])

    def through_api(self, cases: list[str], pixel_format: str, size: Size) -> dict[str, Timing]:
        """The cases take turns, so that a slow spell of the machine falls on all of them."""
        rounds: dict[str, list[Any]] = {case: [] for case in cases}
        for turn in range(self.arguments.rounds):
            for case in cases:
                if turn == 0 or "best" not in case:
                    rounds[case].append(self.play(case, pixel_format, size))
        return {case: Timing.of(each) for case, each in rounds.items()}

    def rate(self, case: str, size: Size, threads: int, streams: int) -> float:
        """Frames a second in all. Any number of streams does the same work in total."""
        return statistics.harmonic_mean(
            [
                self.play(case, "NV12", size, threads, streams)["frames_a_second"]
                for _ in range(STREAMS // streams)
            ]
        )

    def through_launch(self, case: str, pixel_format: str, size: Size) -> float:
        """The mean seconds a frame, less those of the pipeline without the element."""
        footage = self.footage(case, pixel_format, size)
        source = f"multifilesrc location=%d num-buffers={footage.count} ! " + raw_parser(
            pixel_format, size
        )
        element = f"{case} backend={self.arguments.backend} n-threads=1"
        sink = f"video/x-raw,format={pixel_format} ! fakesink"
        bare, done = (
            run(launch_command(f"{source} ! {middle} ! {sink}"), folder=footage.folder)
            for middle in ("identity", element)
        )
        spent = done.cpu - bare.cpu if self.arguments.backend == "cpu" else done.wall - bare.wall
        return spent / footage.count

    def print_modes(self) -> None:
        timings: dict[Size, dict[str, Timing]] = {}
        for size in self.arguments.sizes:
            print_header(
                f"NV12 {size}",
                "Median ms",
                "Worst / median",
                "Mean ms, API",
                "Mean ms, gst-launch",
                "Against `mask`",
                "A pixel, against 720p",
            )
            timings[size] = self.through_api(self.cases, "NV12", size)
            for case, timing in timings[size].items():
                mask = timings[size].get("rpcabg") if case.startswith("rpcabg output") else None
                plate = case.endswith(("background", "composite"))
                smaller = timings.get(HD, {}).get(case) if size.pixels > HD.pixels else None
                print_row(
                    [
                        f"`{case}`",
                        milliseconds(timing.median),
                        at_most(timing.worst / timing.median, MAX_WORST_RATIO),
                        milliseconds(timing.mean),
                        milliseconds(self.through_launch(case, "NV12", size)),
                        at_most(
                            timing.median / mask.median,
                            MAX_PLATE_RATIO if plate else MAX_OUTPUT_RATIO,
                        )
                        if mask
                        else "",
                        at_most(
                            timing.median / smaller.median * HD.pixels / size.pixels, MAX_SIZE_RATIO
                        )
                        if smaller
                        else "",
                    ]
                )

    def print_formats(self) -> None:
        size = self.arguments.size
        cases = self.cases if self.arguments.every_case else self.leading
        print_header(
            f"{size}: median ms (a sample, against NV12)", *(f"`{case}`" for case in cases)
        )
        nv12: dict[str, float] = {}
        for pixel_format in sorted(self.samples, key=lambda name: name != "NV12"):
            cells = []
            for case, timing in self.through_api(cases, pixel_format, size).items():
                each = timing.median / self.samples[pixel_format]
                ratio = at_most(each / nv12.setdefault(case, each), MAX_FORMAT_RATIO)
                cells.append(f"{milliseconds(timing.median)} ({ratio})")
            print_row([pixel_format, *cells])

    def print_threads(self) -> None:
        size = self.arguments.size
        cores = len(os.sched_getaffinity(0))
        print_header(
            f"NV12 {size}",
            "Frames/s, 1 thread",
            f"Frames/s, {cores} threads",
            "Scaling",
            f"Frames/s, {STREAMS} streams",
            "Against one stream",
            "Idle CPU",
        )
        for case in self.cases if self.arguments.every_case else self.leading:
            rounds = [
                [self.rate(case, size, *shape) for shape in ((1, 1), (0, 1), (0, STREAMS))]
                for _ in range(self.arguments.rounds)
            ]
            one, spread, many = (max(rates) for rates in zip(*rounds, strict=True))
            print_row(
                [
                    f"`{case}`",
                    f"{one:.0f}",
                    f"{spread:.0f}",
                    f"{spread / one:.2f}",
                    f"{many:.0f}",
                    ratio_cell(many / spread, many >= MIN_STREAMS_RATIO * spread),
                    f"{self.idle_load(case, size):.0%}",
                ]
            )

    def idle_load(self, case: str, size: Size) -> float:
        """The share of a core in use once the frames have stopped coming."""
        frame = (self.footage(case, "NV12", size).folder / "0").read_bytes()
        command = launch_command(
            f"fdsrc blocksize={len(frame)} ! {raw_parser('NV12', size)} ! "
            f"{case} backend={self.arguments.backend} ! fakesink"
        )
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=ENVIRONMENT) as process:
            assert process.stdin is not None
            process.stdin.write(frame * 3)
            process.stdin.flush()
            ticks = []
            for _ in range(2):
                time.sleep(1)
                fields = Path(f"/proc/{process.pid}/stat").read_text("utf-8").rpartition(")")[2]
                ticks.append(sum(map(int, fields.split()[11:13])))  # user and system time
        return (ticks[1] - ticks[0]) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    tables = {
        "modes": Bench.print_modes,
        "formats": Bench.print_formats,
        "threads": Bench.print_threads,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=existing_path)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--cases", default="", help="a regular expression, such as 'rpcabg|best'")
    parser.add_argument("--sizes", nargs="+", type=Size.parse, default=SIZES, help="for modes")
    parser.add_argument("--size", type=Size.parse, default=HD, help="for formats and threads")
    parser.add_argument(
        "--every-case",
        action="store_true",
        help="in formats and threads, not only the first of each element",
    )
    parser.add_argument("--frames", type=positive, default=75)
    parser.add_argument("--rounds", type=positive, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, Path(scratch))
        if not bench.cases:
            parser.error(f"no case matches '{arguments.cases}'")
        for table in arguments.tables:
            tables[table](bench)


if __name__ == "__main__":
    main()
