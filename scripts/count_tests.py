"""Names what failed in the last `meson test` of each given build folder, and prints the totals."""
import argparse
import json
import re
from collections import Counter
from pathlib import Path

CHECK_TOTALS = re.compile(r"^\d+%: Checks: (\d+), Failures: (\d+), Errors: (\d+)$", re.MULTILINE)
# Check's line for a failed test, a sanitizer's verdict, or a message that GLib took as fatal.
CAUSE = re.compile(r"^.*(?::\d+:[FE]:|SUMMARY: |runtime error: |(?:WARNING|CRITICAL) \*\*).*", re.M)
MOST_CAUSES = 4


def count_program(result: str, output: str) -> Counter[str]:
    """A Check program counts once for each test in it, and any other program once."""
    if result == "SKIP":
        return Counter(skipped=1)
    totals = CHECK_TOTALS.search(output)
    run, failures, errors = map(int, totals.groups()) if totals else (1, 0, 0)
    failed = max(failures + errors, int(result != "OK"))
    return Counter(passed=max(run - failed, 0), failed=failed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--failed-steps", type=int, default=0, help="report at least this many")
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    for folder in arguments.folders:
        with open(folder / "meson-logs" / "testlog.json", encoding="utf-8") as log:
            for program in map(json.loads, log):
                counts += count_program(program["result"], program["stdout"])
                if program["result"] not in ("OK", "SKIP"):
                    print(f"{program['result']}: {program['name']}, in {folder}")
                    output = program["stdout"] + program.get("stderr", "")
                    for cause in CAUSE.findall(output)[:MOST_CAUSES]:
                        print(f"  {cause}")
    counts["failed"] = max(counts["failed"], arguments.failed_steps)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")


if __name__ == "__main__":
    main()
