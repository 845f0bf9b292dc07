"""``zsl evaluate``."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from zsl.cli.outputs import Report, given_options, require_csv_name, require_html_name, require_own_files

commands = typer.Typer()

METHOD_HELP = (
    "Repeat it to compare methods: dap, iap, auto, auto-transductive, dap-2009, iap-2009, eszsl, chance, nearest, "
    "supervised; with variants, as in dap+noisy+calibrated; or your own edit, FILE.py:FUNCTION. [default: dap, iap]"
)


@commands.command()
def evaluate(
    context: typer.Context,
    data: Annotated[Path, typer.Argument(help="A benchmark's folder, a feature file, or a folder of photos.")],
    method: Annotated[list[str] | None, Option("--method", "-m", metavar="NAME", help=METHOD_HELP)] = None,
    attributes: Annotated[Path | None, Option(metavar="FILE", help="The table, if it is not with the data.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column, array or file of the labels.")] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Separate test rows.")] = None,
    unseen: Annotated[str | None, Option(metavar="a,b,c", help="The classes to hold out, or a file of them.")] = None,
    folds: Annotated[int | None, Option(metavar="K", help="Hold out each of K blocks of the table's classes.")] = None,
    seen_only: Annotated[bool, Option("--seen-only", help="Make the folds of the seen classes alone.")] = False,
    generalized: Annotated[bool, Option("--generalized", help="Let seen and unseen classes compete.")] = False,
    per_class: Annotated[int | None, Option(metavar="N", help="The most training rows of each class.")] = None,
    classifier: Annotated[str | None, Option(metavar="NAME", help="svm, logistic, naive-bayes or forest.")] = None,
    engine: Annotated[str, Option(metavar="NAME", help="The inference engine, such as loopy.")] = "exact",
    features: Annotated[str | None, Option(metavar="a,b", help="For photos: some of the paper's features.")] = None,
    backbone: Annotated[str | None, Option(metavar="NAME", help="For photos: a pretrained network.")] = None,
    seed: Annotated[list[int] | None, Option(metavar="S", help="Repeat it to run each seed. [default: 0]")] = None,
    as_json: Annotated[bool, Option("--json", help="Print a list with an object for each method.")] = False,
    scores: Annotated[Path | None, Option(metavar="FILE", help="Write each class's scores as CSV.")] = None,
    predictions: Annotated[Path | None, Option(metavar="FILE", help="Write each row's prediction as CSV.")] = None,
    report: Report = None,
    jobs: Annotated[int, Option(metavar="N", help="Spread the runs over N processes.")] = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Spread the runs over a Dask cluster.")] = None,
    resume: Annotated[Path | None, Option(metavar="FOLDER", help="Keep finished runs here, and skip them.")] = None,
) -> None:
    """Train on the seen classes and score methods on the unseen ones.

    With several methods, each is tested against the first, with the unseen class as the unit.
    """
    from zsl import evaluation
    from zsl.data import atomic_path, load_dataset, write_csv
    from zsl.evaluation import printing
    from zsl.methods import as_methods

    if unseen is not None and folds is not None and not seen_only:
        raise ValueError("--unseen and --folds both choose the classes to hold out; give one, or add --seen-only")
    exports = [(scores, evaluation.per_class_table), (predictions, evaluation.predictions_table)]
    require_csv_name(scores, predictions)
    require_html_name(report)
    require_own_files([scores, predictions, report], [data, attributes, test, unseen, label])
    methods = as_methods(method or ["dap", "iap"])
    with ExitStack() as files:
        drafts = [(files.enter_context(atomic_path(path)), table) for path, table in exports if path]
        page = report and files.enter_context(atomic_path(report))
        dataset = load_dataset(
            data, attributes=attributes, label=label, test=test, unseen=unseen, features=features, backbone=backbone
        )
        results = evaluation.evaluate(
            dataset,
            methods,
            folds=folds,
            seen_only=seen_only,
            generalized=generalized,
            per_class=per_class,
            seeds=seed or 0,
            classifier=classifier,
            engine=engine,
            attributes=bool(report),
            keep_models="first" if report and not resume else False,
            jobs=jobs,
            scheduler=scheduler,
            resume=resume,
        )
        print(printing.as_json(results) if as_json else printing.as_text(results))
        for draft, table in drafts:
            frame = table(results)
            write_csv(draft, frame.columns, frame.itertuples(index=False))
        if page:
            from zsl.report import evaluation_report

            title = f"Zero-shot evaluation on {data.resolve().name}"
            evaluation_report(results, dataset, title=title, settings=given_options(context)).write(page)
