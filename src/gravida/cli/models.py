"""`gravida train` and `gravida evaluate`."""

import json
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gravida.cli.options import AsJson, Model

if TYPE_CHECKING:
    from gravida.figures import Figure

STEPS = 12_000


class Part(StrEnum):
    OBSERVER = "observer"
    CTG = "ctg"
    MATERNAL = "maternal"


Parts = Annotated[list[Part] | None, typer.Argument(help="The models; all of them by default.")]
Data = Annotated[
    Path,
    typer.Option(
        envvar="GRAVIDA_DATA",
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="The folder of public data sets.",
    ),
]
_DEFAULT_DATA = Path("../shared/data")


def train(
    parts: Parts = None,
    *,
    data: Data = _DEFAULT_DATA,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Each model gets a subfolder. Use it with --model.")
    ] = Path("runs/model"),
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    steps: Annotated[int, typer.Option(min=1, help="Batches of 20 images.")] = STEPS,
    calibration: Annotated[
        Literal["minmax", "percentile", "kl"], typer.Option(help="How INT8 ranges are chosen.")
    ] = "percentile",
    topology_steps: Annotated[
        int, typer.Option(min=0, help="Add DTU-Net's topology stage, trained for this long.")
    ] = 0,
    keep_encoder: Annotated[
        bool,
        typer.Option(
            "--keep-encoder", help="Rebuild only what depends on the encoder (that of --model)."
        ),
    ] = False,
    model: Model = None,
) -> None:
    """Rebuild the models from the public data sets. Run it again to resume."""
    from gravida.bundles.manifest import open_bundle
    from gravida.training.parts import observer_figures, require_training_extra, with_results

    require_training_extra()
    from gravida.training import ctg, maternal, observer
    from gravida.training.public_data import public_labels

    for part in [part for part in Part if part in (parts or Part)]:
        if part is Part.OBSERVER:
            labels = public_labels(data)
            bundle = observer.train(
                labels,
                out / part,
                steps=steps,
                seed=seed,
                calibration=calibration,
                topology_steps=topology_steps,
                encoder=open_bundle(part, model) if keep_encoder else None,
            )
            bundle = with_results(bundle, list(observer_figures(labels, bundle.folder)))
        else:
            bundle = (ctg if part is Part.CTG else maternal).train(data, out / part, seed=seed)
        _show(part, bundle.manifest.results, as_json=False)
        typer.echo(f"Wrote {bundle.folder}", err=True)


def evaluate(
    parts: Parts = None,
    *,
    data: Data = _DEFAULT_DATA,
    split: Annotated[
        Literal["test", "validation"],
        typer.Option(help="For image models. Compare settings on validation, never on test."),
    ] = "test",
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Measure the models on held-out patients, with 95% intervals."""
    from gravida.training.parts import observer_figures, require_training_extra
    from gravida.training.public_data import public_labels

    for part in parts or Part:
        figures: Iterable[Figure]
        if part is Part.OBSERVER:
            figures = observer_figures(public_labels(data), model, split)
        else:
            require_training_extra()
            from gravida.training import ctg, maternal

            figures = (ctg if part is Part.CTG else maternal).evaluate(data)
        _show(part, figures, as_json=as_json)


def _show(part: Part, figures: "Iterable[Figure]", *, as_json: bool) -> None:
    if not as_json:
        typer.secho(f"\n{part}", bold=True)
    for figure in figures:
        typer.echo(json.dumps({"model": part} | figure.model_dump()) if as_json else f"  {figure}")
