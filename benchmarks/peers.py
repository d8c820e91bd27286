"""Each kernel beside its peers, on MovieLens 1M: the same data, settings and threads, in one run."""

import json
import sys
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.common import in_new_process


def main() -> None:
    with TemporaryDirectory() as empty_cache:
        start = perf_counter()
        in_new_process("ratinglab.steps.compile", RATINGLAB_CACHE=empty_cache)
        print(
            f"Compiling every kernel, once for an installation: {perf_counter() - start:.1f} s. No time below has it."
        )
    in_new_process("ratinglab.steps.compile")

    for threads in ("1", "2"):
        limits = dict.fromkeys(("LK_NUM_THREADS", "OMP_NUM_THREADS"), threads)
        single = dict.fromkeys(("OPENBLAS_NUM_THREADS", "LK_NUM_BACKEND_THREADS"), "1")
        for module in ("als", "ranking"):
            print(in_new_process(f"benchmarks.{module}", threads, **limits, **single), end="", flush=True)

    ours, theirs = (
        json.loads(in_new_process("benchmarks.knn", who, OPENBLAS_NUM_THREADS="1")) for who in ("ours", "surprise")
    )
    print(f"user-knn, 1 thread: {theirs['seconds'] / ours['seconds']:.0f} times as fast as Surprise, ", end="")
    print(f"in {ours['megabytes'] / theirs['megabytes']:.2f} of its memory.\n  ours {ours}\n  Surprise {theirs}")
    sys.stdout.write(in_new_process("benchmarks.threads", OPENBLAS_NUM_THREADS="1"))


if __name__ == "__main__":
    main()
