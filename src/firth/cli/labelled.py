"""Commands that update a model of documents, label new texts, and show how weights came about."""

import math
from typing import Annotated, Literal

import typer

import firth
from firth.cli import models
from firth.cli.app import command
from firth.cli.commands.build import save
from firth.cli.destinations import check_model
from firth.cli.options import ByRow, Destination, Model, Reading, Threads, given, option
from firth.cli.output import Output
from firth.cli.sources import read_corpus
from firth.cli.subsets import LabelColumns, LabelledReading, Where, matching
from firth.cli.terminal import stage, write
from firth.errors import InvalidValueError

_TEXTS = "Files or folders of texts, or - for stdin."


@command("Build a model")
def add(
    model: Model,
    files: Annotated[list[str], typer.Argument(metavar="FILES", help=_TEXTS)],
    output: Destination,
    *,
    label_columns: LabelColumns = None,
    reading: Reading,
    threads: Threads = None,
    form: Output,
) -> None:
    """Add documents to a model of documents. The output may be the model itself."""
    check_model(output, files)
    space = models.load_documents(model, threads)
    if space.tokenizer is None:
        raise InvalidValueError(f"{model} was made from tokens, so it cannot split text")
    labelled = LabelledReading(**vars(reading), label_columns=label_columns)
    new = read_corpus(files, labelled, space.tokenizer, threads)
    save(space.add(new, threads=threads), output, form)


@command("Build a model")
def select(
    model: Model,
    output: Destination,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAMES", help="Documents, by name or row.")
    ] = None,
    *,
    where: Where = None,
    invert: Annotated[bool, option("Keep all the other documents.", "--invert")] = False,
    row: ByRow = False,
    threads: Threads = None,
    form: Output,
) -> None:
    """Keep some documents of a model of documents, and fit it on those alone."""
    if bool(names) == bool(where):
        raise typer.BadParameter("give either NAMES or --where")
    check_model(output, [model])
    space = models.load_documents(model, threads)
    chosen = [models.row_name(space, name, row) for name in names or ()]
    rows = matching(space, where) if where else models.rows(space).mask("NAMES", chosen)
    if invert and rows.all():
        raise InvalidValueError("--invert leaves no document")
    save(space.select(~rows if invert else rows, threads=threads), output, form)


@command("Ask in bulk")
def classify(
    model: Model,
    files: Annotated[list[str], typer.Argument(metavar="FILES", help=_TEXTS)],
    *,
    labels: Annotated[str, option("The label to predict.", metavar="LABEL")] = "folder",
    method: Annotated[
        Literal["centroid", "neighbors"], option("centroid or neighbors.", metavar="NAME")
    ] = "centroid",
    k: Annotated[
        int | None, option("How many neighbours vote.", "-k", min=1, show_default="10")
    ] = None,
    accuracy: Annotated[
        bool, option("Score the predictions against the texts' own label.", "--accuracy")
    ] = False,
    reading: Reading,
    threads: Threads = None,
    form: Output,
) -> None:
    """Label texts by the documents that they resemble.

    With --accuracy, FILES are held-out documents that carry the label too: as their folder, or as
    a column of that name.
    """
    from firth.text.corpus.metadata import labels_of_files
    from firth.text.io.files import FileReader

    if k is not None and method != "neighbors":
        raise typer.BadParameter("-k needs --method neighbors")
    space = models.load_documents(model, threads)
    space.labels.categorical(labels)
    in_column = accuracy and reading.column is not None and labels != "folder"
    options = LabelledReading(**vars(reading), label_columns=[labels] if in_column else None).given
    source = FileReader(files, extra_columns=options.pop("label_columns", ()), **options)
    texts = list(source.texts())
    truth = labels_of_files(source)[labels].tolist() if accuracy else []
    with stage("Classifying") as progress:
        found = space.classify(
            texts, labels, method=method, threads=threads, progress=progress, **given(k=k)
        )
    if not accuracy:
        form.show(["name", "label"], zip(source.names() or range(len(texts)), found, strict=True))
        return
    right = [str(a) == str(b) for a, b in zip(truth, found, strict=True) if a is not None]
    if not right:
        raise InvalidValueError(f"none of the texts has a value for {labels!r}")
    form.show(["accuracy", "correct", "total"], [(sum(right) / len(right), sum(right), len(right))])


@command("Ask a model")
def steps(
    model: Model,
    rows: Annotated[
        list[str] | None, typer.Argument(metavar="ROWS", help="Words or documents.")
    ] = None,
    *,
    columns: Annotated[
        list[str] | None,
        option("A context or term. May be repeated.", "-c", "--columns", metavar="NAME"),
    ] = None,
    alpha: Annotated[float | None, option("PPMI's smoothing of contexts.", metavar="X")] = None,
    shift: Annotated[float | None, option("PPMI loses the logarithm of this.", metavar="X")] = None,
    add_k: Annotated[float | None, option("Is added to every count.", metavar="X")] = None,
    base: Annotated[float | None, option("The base of PPMI's logarithm.", metavar="X")] = None,
    row: ByRow = False,
    form: Output,
) -> None:
    """Show the working: of tf-idf, or of PPMI from a model with --weighting count."""
    space, options = (
        models.load_space(model),
        given(alpha=alpha, shift=shift, add_k=add_k, base=base),
    )
    down = [models.row_name(space, name, row) for name in rows] if rows else None
    if isinstance(space, firth.DocumentSpace) and space.weighting == "tfidf" and not options:
        worked = firth.tfidf_steps(space, down, columns)
    elif space.weighting == "count":
        worked = firth.ppmi_steps(space, down, columns, **options)
    else:
        raise InvalidValueError(f"PPMI's steps need a model with --weighting count, unlike {model}")
    if form.is_table:
        write([repr(worked), "\n"])
        return
    cells = (
        (step, name, column, value if value > -math.inf else None)  # JSON has no infinity
        for step, table in worked.items()
        for name, values in zip(table.rows, table.values.tolist(), strict=True)
        for column, value in zip(table.columns, values, strict=True)
    )
    form.show(["step", "row", "column", "value"], cells)
