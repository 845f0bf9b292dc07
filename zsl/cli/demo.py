"""``zsl demo``."""

from pathlib import Path
from typing import Annotated

import typer

from zsl.cli.outputs import require_html_name
from zsl.notes import note

commands = typer.Typer()

REPORT = Path("zsl-demo.html")
GENERATOR = "zsl demo"  # in the page's head, where a later run recognises its own report
ABOUT = (
    "The images are rendered, not photographed: accented letters in the fonts that matplotlib ships. Unicode "
    "describes each letter by its base and its accent."
)


@commands.command()
def demo(
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help=f"[default: {REPORT}]")] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, help="Chooses the unseen letters and the images.")] = 0,
) -> None:
    """Recognise accented letters that were never seen in training. It needs no download."""
    import textwrap
    import warnings
    from dataclasses import replace

    from zsl.demo import IMAGE_SHAPE, letters
    from zsl.evaluation import evaluate, printing
    from zsl.notes import Note
    from zsl.report.zero_shot import evaluation_report, explained_rows

    require_html_name(report)
    dataset = letters(seed=seed)
    seen = len(dataset.table.classes) - len(dataset.unseen)
    task = f"Training shows {seen} letters. These {len(dataset.unseen)} are known by their descriptions alone:"
    print(textwrap.fill(f"{ABOUT} {task}", 100) + f"\n\n  {'  '.join(map(str, dataset.unseen))}\n", flush=True)
    with warnings.catch_warnings(action="ignore", category=Note):  # which would list them again
        results = evaluate(dataset, ["dap", "iap"], seeds=seed, attributes=True, keep_models=True)
    print(printing.as_text(results))

    dap = results[0]
    print(f"\nChance is {1 / len(dap.classes):.0%}. Some of dap's answers, and the log-odds that decided:\n")
    for row, why in explained_rows(dap, dataset):
        truth, parts = dap.classes[dap.truth[row]], [f"{each.phrase} {each.log_odds:+.1f}" for each in why.parts[:4]]
        answer = (
            f"{truth} read as {why.state} ({why.probabilities[0]:.2f}), {'right' if truth == why.state else 'wrong'}"
        )
        print(f"  {answer}; against {why.against}: {', '.join(parts)}", flush=True)

    images = 1 - dataset.X.reshape(-1, *IMAGE_SHAPE)
    title, settings = "Reading letters that were never seen", {"command": f"zsl demo --seed {seed}"}
    page = evaluation_report(results, dataset, title=title, about=ABOUT, images=images, settings=settings)
    page, path = replace(page, generator=GENERATOR), report or _free_name()
    try:
        page.write(path)
    except (ValueError, OSError) as error:
        if report:
            raise
        note(f"the report was not written ({error}); give another place with --report FILE.html")
    else:
        print(f"\nThe report, with the networks and the figures: {path}")


def _free_name() -> Path:
    """The usual name; or if a file that is not an earlier demo's report has it, the next."""
    path, count = REPORT, 1
    while path.is_symlink() or (path.exists() and not _is_own(path)):
        count += 1
        path = REPORT.with_stem(f"{REPORT.stem}-{count}")
    return path


def _is_own(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return f'<meta name="generator" content="{GENERATOR}">'.encode() in file.read(256)
    except OSError:
        return False
