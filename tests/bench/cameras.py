#!/usr/bin/python3
"""How many cameras a core serves: H.264 streams, decoded and processed at their own pace."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import (
    ENVIRONMENT,
    FRAME_RATE,
    Size,
    existing_path,
    launch_command,
    positive,
    print_header,
    print_row,
    run,
)

SIZES = [Size(640, 360), Size(1280, 720), Size(1920, 1080)]
CASES = {
    "decoding alone": "identity",
    "`rpcabg output=video`": "rpcabg output=video {common}",
    "`rpcajitter`": "rpcajitter {common}",
    "`rpcadenoise`": "rpcadenoise {common}",
}
BITS_A_PIXEL = 0.08  # 4 Mbit/s at 1080p


def encode(video: Path, size: Size, seconds: int, target: Path) -> None:
    bit_rate = round(BITS_A_PIXEL * size.pixels * FRAME_RATE)
    options = (
        f"-frames:v {seconds * FRAME_RATE} -an -r {FRAME_RATE} -pix_fmt yuv420p "
        f"-vf setpts=N/{FRAME_RATE}/TB,scale={size.width}:{size.height} "
        f"-c:v libx264 -preset veryfast -bf 0 -g {2 * FRAME_RATE} -b:v {bit_rate}"
    )
    run(["ffmpeg", "-v", "error", "-y", "-stream_loop", -1, "-i", video, *options.split(), target])


def play(clip: Path, element: str, streams: int) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of one process that plays all the streams."""
    stream = (
        f"filesrc location={clip.name} ! matroskademux ! avdec_h264 max-threads=1 ! "
        f"{element.format(common='backend=cpu n-threads=1')} ! fakesink sync=true "
    )
    command = launch_command(stream * streams)
    with subprocess.Popen(command, cwd=clip.parent, env=ENVIRONMENT) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{element} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=existing_path)
    parser.add_argument("--sizes", nargs="+", type=Size.parse, default=SIZES)
    parser.add_argument("--streams", type=positive, default=8)
    parser.add_argument("--seconds", type=positive, default=10)
    arguments = parser.parse_args()
    streams, seconds = arguments.streams, arguments.seconds
    print_header("Streams a core (MB a stream)", *arguments.sizes)
    with tempfile.TemporaryDirectory() as scratch:
        clips = {size: Path(scratch) / f"{size}.mkv" for size in arguments.sizes}
        for size, clip in clips.items():
            encode(arguments.video, size, seconds, clip)
        for name, element in CASES.items():
            costs = [play(clip, element, streams) for clip in clips.values()]
            cells = [f"{streams * seconds / cpu:.1f} ({peak / streams:.0f})" for cpu, peak in costs]
            print_row([name, *cells])


if __name__ == "__main__":
    main()
