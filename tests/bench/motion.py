#!/usr/bin/python3
"""F-measure and CPU time of rpcabg beside OpenCV's MOG2, on labelled video."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

from clips import ONE_THREAD, Array, Clip, decode, element_cpu, f_measure, through_element, timed
from measure import Size, existing_path, milliseconds, print_header, print_row, speed_up

UNSCORED = 85


def cdnet_truth(folder: Path) -> Array:
    """Frames outside temporalROI.txt do not count."""
    truth = decode(folder / "groundtruth", "GRAY8").luma.copy()
    if (folder / "temporalROI.txt").exists():
        first, last = map(int, (folder / "temporalROI.txt").read_text("utf-8-sig").split())
        truth[: first - 1] = truth[last:] = UNSCORED
    return truth


def labelled(source: Path) -> tuple[Clip, Array]:
    if source.is_dir():
        clip, truth = decode(source / "input", "I420"), cdnet_truth(source)
    else:
        clip = decode(source, "I420")
        truth = decode(source.with_suffix(f".truth{source.suffix}"), "GRAY8").luma
    if truth.shape != clip.luma.shape:
        sys.exit(
            f"{source}: the frames, height and width are {clip.luma.shape}, "
            f"but those of its truth are {truth.shape}"
        )
    return clip, truth


def mog2(clip: Clip) -> tuple[Array, float]:
    """Its masks, and its CPU seconds a frame without the conversion to BGR."""
    model = cv2.createBackgroundSubtractorMOG2()
    frames = clip.data.reshape(len(clip), -1, clip.size.width)
    runs = [timed(model.apply, cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_I420)) for frame in frames]
    return np.array([mask for mask, _ in runs]), sum(cpu for _, cpu in runs) / len(clip)


def print_accuracy(sources: list[Path], element: str) -> None:
    print_header(
        "Clip", "F, rpcabg", "F, MOG2", "F, MOG2 and median", "ms, rpcabg", "ms, MOG2", "Speed-up"
    )
    rows = []
    for source in sources:
        clip, truth = labelled(source)
        ours, our_cpu = through_element(element, clip), element_cpu(element, clip)
        masks, cpu = mog2(clip)
        masks[masks < 255] = 0  # shadows
        cleaned = np.array([cv2.medianBlur(mask, 9) for mask in masks])
        rows.append([f_measure(found > 127, truth) for found in (ours.clip.luma, masks, cleaned)])
        print_row(
            [
                source.stem,
                *(f"{score:.3f}" for score in rows[-1]),
                milliseconds(our_cpu),
                milliseconds(cpu),
                speed_up(cpu, our_cpu),
            ]
        )
    print_row(["Mean", *(f"{score:.3f}" for score in np.mean(rows, axis=0)), "", "", ""])


def print_speed(source: Path, sizes: list[Size], element: str) -> None:
    print_header(
        "Size",
        "ms, rpcabg",
        "ms, analysis-size=0",
        "ms, MOG2",
        "Speed-up",
        "Speed-up, analysis-size=0",
    )
    for size in sizes:
        clip = decode(source / "input" if source.is_dir() else source, "I420", size, 150)
        ours = [element_cpu(f"{element} {extra}", clip) for extra in ("", "analysis-size=0")]
        cpu = mog2(clip)[1]
        print_row([size, *map(milliseconds, [*ours, cpu]), *(speed_up(cpu, each) for each in ours)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sources",
        nargs="+",
        type=existing_path,
        metavar="SOURCE",
        help="a CDnet folder, or NAME.mkv with NAME.truth.mkv beside it",
    )
    parser.add_argument("--settings", default="", help="properties of rpcabg, such as 'rank=1'")
    parser.add_argument(
        "--sizes",
        nargs="*",
        type=Size.parse,
        default=[Size(640, 480), Size(1920, 1080)],
        help="at which the first source is also timed",
    )
    arguments = parser.parse_args()
    element = f"rpcabg {ONE_THREAD} {arguments.settings}"
    # So that *.mkv may name a folder of videos and their truths.
    sources = [path for path in arguments.sources if not path.stem.endswith(".truth")]
    if not sources:
        parser.error("name the video, not its truth")
    print_accuracy(sources, element)
    if arguments.sizes:
        print_speed(sources[0], arguments.sizes, element)


if __name__ == "__main__":
    main()
