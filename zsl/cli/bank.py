"""``zsl bank build``, ``zsl bank learn`` and ``zsl bank detect``."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from zsl.cli.opening import Trust, opened
from zsl.cli.outputs import require_csv_name, require_no_data, require_own_files

bank = typer.Typer(help="Build a bank of fragments, learn a class from one image, and detect it.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(bank, name="bank")


@bank.command()
def build(
    images: Annotated[Path, Argument(help="A folder with a subfolder of photos for each familiar class.")],
    background: Annotated[str, Option(metavar="FOLDER", help="Photos of none of the classes.")],
    output: Annotated[Path, Option("--output", "-o", metavar="BANK", help="The file to write.")],
    backbone: Annotated[str | None, Option(metavar="NAME", help="Cut fragments from a pretrained network.")] = None,
    fragments: Annotated[int, Option(metavar="J", help="How many fragments each class keeps.")] = 25,
    seed: Annotated[int, Option(metavar="S", min=0)] = 0,
) -> None:
    """Learn the familiar classes, whose fragments new classes borrow from."""
    from graphs.atomic import atomic_path
    from zsl.fragments import FragmentBank, Tokens
    from zsl.saving import save

    require_no_data(output)
    if backbone and Path(backbone).expanduser().is_dir():  # the bank must find it from any folder
        backbone = str(Path(backbone).expanduser().resolve())
    with atomic_path(output) as draft:
        built = FragmentBank(Tokens(backbone) if backbone else None, fragments=fragments, seed=seed)
        save(built.fit(images.expanduser(), background), draft)
    print(f"Saved {output}, with {len(built.classes_)} familiar classes. Next: zsl bank learn {output} IMAGE -o CLASS")


@bank.command()
def learn(
    file: Annotated[Path, Argument(metavar="BANK", help="A file from `zsl bank build`.")],
    examples: Annotated[list[Path], Argument(metavar="IMAGE...", help="One or more, with the object centred.")],
    output: Annotated[Path, Option("--output", "-o", metavar="CLASS", help="The file to write.")],
    name: Annotated[str | None, Option(help="[default: the first image's name]")] = None,
    method: Annotated[str, Option("--method", "-m", metavar="NAME", help="As in `zsl oneshot`.")] = "cross",
    trust: Trust = None,
) -> None:
    """Learn a new class from one image. Its file detects the class without the bank."""
    from collections import Counter

    from graphs.atomic import atomic_path
    from zsl.fragments import FragmentBank
    from zsl.saving import save

    require_own_files([output], [file, *examples])
    require_no_data(output)
    with atomic_path(output) as draft:
        if not isinstance(familiar := opened(file, trust), FragmentBank):
            raise ValueError(f"{file} holds a {type(familiar).__name__}, not a bank; give a file from `zsl bank build`")
        novel = familiar.learn(_photos(examples), name or examples[0].resolve().stem, method)
        save(novel, draft)
    donors = ", ".join(f"{each} ({count})" for each, count in Counter(d.name for d in novel.donors).most_common(5))
    print(f"Learned {novel.name} with {len(novel.donors)} fragments, most of them borrowed from {donors}.")
    print(f"Saved {output}. Next: zsl bank detect {output} PHOTOS")


@bank.command()
def detect(
    file: Annotated[Path, Argument(metavar="CLASS", help="A learned class; or a bank, for its familiar classes.")],
    images: Annotated[list[Path], Argument(metavar="PHOTOS...", help="Photos, or folders of them.")],
    also: Annotated[list[Path] | None, Option(metavar="FILE", help="More classes of that bank, or the bank.")] = None,
    candidates: Annotated[str | None, Option(metavar="a,b", help="Only these of the files' classes.")] = None,
    false_alarms: Annotated[float, Option(metavar="RATE", help="The share of other photos that may pass.")] = 0.05,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the CSV here.")] = None,
    trust: Trust = None,
) -> None:
    """Write CSV with each photo's class, which is left empty for none of the known classes."""
    import numpy as np

    from zsl.data import write_csv
    from zsl.detection import Detection

    require_csv_name(output)
    require_own_files([output], [file, *(also or ()), *images])
    detection = Detection.of([opened(each, trust) for each in (file, *(also or ()))], candidates)
    detection.decider.threshold(false_alarms)  # a mistaken rate is reported before anything is written
    photos = np.array(_photos(images), object)
    decided = zip(photos, detection.decisions(photos, false_alarms), strict=True)
    lines = ((photo, found, best, round(odds, 4), round(limit, 4)) for photo, (found, best, odds, limit) in decided)
    write_csv(output or sys.stdout, ["photo", "class", "best_match", "log_odds", "threshold"], lines)


def _photos(sources: list[Path]) -> list[str]:
    from zsl.data import read_unlabelled

    return [photo for source in sources for photo in read_unlabelled(source, photos=True).X]
