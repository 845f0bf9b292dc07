"""``zsl fit``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from zsl.cli.outputs import require_no_data, require_own_files

if TYPE_CHECKING:
    from zsl.model import Model

commands = typer.Typer()


@commands.command()
def fit(
    data: Annotated[Path, typer.Argument(help="A folder of photos, a feature file, or a benchmark's folder.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    method: Annotated[str, Option("--method", "-m", metavar="NAME", help="As in `zsl evaluate`.")] = "auto",
    attributes: Annotated[Path | None, Option(metavar="FILE", help="The table, if it is not with the data.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column, array or file of the labels.")] = None,
    unseen: Annotated[str | None, Option(metavar="a,b,c", help="Classes whose rows are not to be trained on.")] = None,
    per_class: Annotated[int | None, Option(metavar="N", help="The most training rows of each class.")] = None,
    classifier: Annotated[str | None, Option(metavar="NAME", help="svm, logistic, naive-bayes or forest.")] = None,
    features: Annotated[str | None, Option(metavar="a,b", help="For photos: some of the paper's features.")] = None,
    backbone: Annotated[str | None, Option(metavar="NAME", help="For photos: a pretrained network.")] = None,
    estimate: Annotated[bool, Option(help="Try the method on held-out seen classes.")] = True,
    seed: Annotated[int, Option(metavar="S")] = 0,
) -> None:
    """Train a model and save it.

    The table's classes that have no rows, or an absent or empty folder, are the unseen ones. The model
    recognises them by their descriptions.
    """
    from zsl import fitting, saving
    from zsl.data import atomic_path, load_dataset
    from zsl.methods import as_methods

    require_own_files([output], [data, attributes])
    require_no_data(output)
    (chosen,) = as_methods(method)
    with atomic_path(output) as draft:
        dataset = load_dataset(
            data, attributes=attributes, label=label, unseen=unseen, features=features, backbone=backbone
        )
        model = fitting.fit(dataset, chosen, classifier=classifier, per_class=per_class, estimate=estimate, seed=seed)
        saving.save(model, draft)
    print(_summary(model))
    print(f"\nSaved {output}. Next: zsl predict {output} {'PHOTOS' if model.photos else 'ROWS'}")


def _summary(model: "Model") -> str:
    task, found = model.estimator.task_, model.estimate
    unseen = [str(name) for name in task.table.classes if name not in task.seen]
    lines = [
        f"Fitted {model.method} on {len(task.seen)} seen classes with {len(task.table.attributes)} attributes.",
        f"Unseen classes ({len(unseen)}): {', '.join(unseen) or 'none'}",
    ]
    if choice := getattr(model.estimator, "choice_", None):
        lines.append(f"It chose: {choice}")
    if found:
        lines += [
            f"\nEstimated accuracy, with about {found.held_out:.0f} seen classes at a time held out as if unseen "
            f"({found.folds} folds):",
            f"  {found.among_unseen:6.1%}  on those, when only they compete (chance: {found.chance:.1%})",
            f"  {found.unseen:6.1%}  on those, when all classes compete",
            f"  {found.seen:6.1%}  on new rows of the other seen classes, when all compete",
        ]
    return "\n".join(lines)
