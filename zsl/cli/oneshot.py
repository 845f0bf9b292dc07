"""``zsl oneshot``."""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from zsl.cli.outputs import Report, given_options, require_html_name

commands = typer.Typer()

METHOD_HELP = (
    "Repeat it to compare methods. The others are cross-two-images, cross-unit-weights, cross-random-places, "
    "random-places, stand-alone-unwhitened, stand-alone-2005, stand-alone-informed and nearest-informed. "
    "[default: cross, stand-alone, nearest, cross-2005, unit-weights]"
)
MAPS_HELP = "gradients or grey, for every method. [default: grey for the 2005 methods, else gradients]"


@commands.command()
def oneshot(
    context: typer.Context,
    images: Annotated[Path, typer.Argument(help="A folder with a subfolder of roughly centred images a class.")],
    background: Annotated[str, Option(metavar="FOLDER", help="Images of no class: a subfolder's name, or a path.")],
    method: Annotated[list[str] | None, Option("--method", "-m", metavar="NAME", help=METHOD_HELP)] = None,
    maps: Annotated[str | None, Option(metavar="NAME", help=MAPS_HELP)] = None,
    backbone: Annotated[str | None, Option(metavar="NAME", help="Use a pretrained network's patch tokens.")] = None,
    familiar: Annotated[int | None, Option(metavar="N", help="Classes in the bank. [default: all others]")] = None,
    trials: Annotated[int, Option(metavar="N", help="How many times each class is learned.")] = 5,
    seed: Annotated[int, Option(metavar="S", help="Draws the examples and the candidate fragments.")] = 0,
    by_class: Annotated[bool, Option("--by-class", help="Print each class's figures too.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print a list with an object for each method.")] = False,
    report: Report = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Train the bank on a Dask cluster.")] = None,
) -> None:
    """Learn each class from one image, with the others as familiar classes, and test it against the background.

    The margin is 2 (AUC - 0.5). A gain is a method's figure less that of the stand-alone learner, which has two
    images of the class and two of the background.
    """
    from graphs.atomic import atomic_path
    from zsl.cluster import on_cluster
    from zsl.fragments import one_shot_experiment
    from zsl.fragments.maps import feature_map
    from zsl.fragments.methods import DEFAULT_METHODS

    chosen = feature_map(maps, backbone)
    require_html_name(report)
    with atomic_path(report) if report else nullcontext() as page, on_cluster(scheduler):
        result = one_shot_experiment(
            images, background, method or DEFAULT_METHODS, maps=chosen, familiar=familiar, trials=trials, seed=seed
        )
        print(json.dumps(result.records(), indent=2) if as_json else result.as_text(by_class))
        if page:
            from zsl.report import oneshot_report

            title, settings = f"One-shot learning on {images.resolve().name}", given_options(context)
            oneshot_report(result, images, background, maps=chosen, title=title, settings=settings).write(page)
