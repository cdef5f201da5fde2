"""Analyse recordings, and print a table or write a result file for each."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from earmark import InputError, Result
from earmark.cores import CORES
from earmark.exports import FORMATS
from earmark.table import as_table
from earmark.vocabulary import STANDARD_TUNING_HZ, check_tuning, choose_layers
from service.cli._names import result_names

Attempt = Callable[..., Result | str]
Outcomes = Iterator[tuple[Path, Result | str]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write DIR/<stem>.json instead of printing")
    parser.add_argument("--format", type=str.lower, choices=FORMATS, help="default: json with --out, else a table")
    parser.add_argument("--layers", metavar="A,B", help="find only these layers")
    parser.add_argument(
        "--tuning",
        type=float,
        default=STANDARD_TUNING_HZ,
        metavar="HZ",
        help="the players' A, such as 415, to name keys",
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="cores to use in all (default: every one)")


def run(args: argparse.Namespace) -> int:
    layers = choose_layers(args.layers.split(",") if args.layers is not None else None)
    tuning = check_tuning(args.tuning)
    if args.jobs is not None and args.jobs < 1:
        raise InputError("--jobs must be 1 or more.")
    files = list(dict.fromkeys(args.files))
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before numpy loads, or its idle threads spin on the other cores
    cores = args.jobs or CORES
    attempt = partial(_attempt, layers=layers, tuning=tuning, one_core=cores < 2 * len(files))
    name_of = result_names(files)

    from tqdm import tqdm

    failed = False
    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=len(files), bar_format=layout, disable=None, leave=False) as bar:
        analyse = partial(_in_parallel, cores=cores) if cores > 1 and len(files) > 1 else _in_turn
        for file, result in analyse(files, attempt, lambda done: bar.update(done - bar.n)):
            for message in [result] if isinstance(result, str) else result["warnings"]:
                bar.write(f"{file}: {message}", file=sys.stderr)
            if isinstance(result, str):
                failed = True
            elif args.out or args.format:
                form = FORMATS[args.format or "json"]
                text = form.write(result, title=file.stem, audio_name=file.name)
                if args.out:
                    (args.out / (name_of[file] + form.extension)).write_text(text, "utf-8", newline="")
                else:
                    bar.write(text, end="")
            else:
                bar.write(as_table(result, file.name))
    return int(failed)


def _attempt(
    file: Path, layers: frozenset[str], tuning: float, one_core: bool, progress: Callable[[float], None] | None = None
) -> Result | str:
    """The result, or why there is none."""
    from earmark import pipeline

    try:
        return pipeline.run(file, layers=layers, progress=progress, tuning=tuning, one_core=one_core).result
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"{error.strerror}."


def _in_turn(files: list[Path], attempt: Attempt, report: Callable[[float], object]) -> Outcomes:
    def report_share(done: int, share: float) -> None:
        report(done + share)

    for done, file in enumerate(files):
        yield file, attempt(file, progress=partial(report_share, done))


def _in_parallel(files: list[Path], attempt: Attempt, report: Callable[[float], object], cores: int) -> Outcomes:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Ctrl-C must end a process, which would otherwise take it for one file's error and go on to the next.
    end_at_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with ProcessPoolExecutor(min(cores, len(files)), get_context("spawn"), end_at_ctrl_c) as pool:
        for done, outcome in enumerate(zip(files, pool.map(attempt, files), strict=True), 1):
            report(done)
            yield outcome
