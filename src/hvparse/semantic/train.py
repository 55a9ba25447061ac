"""From the options that a user gives to a trained parser."""

import contextlib
import dataclasses
from collections.abc import Collection, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from hvparse.errors import InputError, PathLike, excerpt, needing_extra
from hvparse.formats.material import gather
from hvparse.ml.encoder import open_pretrained
from hvparse.runtime.ahead import compiling_ahead
from hvparse.runtime.garbage import collector_paused
from hvparse.runtime.progress import QUIET, Progress
from hvparse.semantic.data.diagnosis import type_report
from hvparse.semantic.data.fragments import fragments
from hvparse.semantic.data.settings import PAPER_DEPTH, Settings
from hvparse.semantic.data.summary import TrainingSummary
from hvparse.semantic.data.training_set import TrainingSet
from hvparse.semantic.hvs.training import HvsTraining
from hvparse.semantic.parser import Parser
from hvparse.semantic.training.crf import train_crf
from hvparse.semantic.training.dialogue import spoken_parts, with_dialogue
from hvparse.semantic.training.hvs import train_hvs
from hvparse.semantic.training.vectors import choose_vectors
from hvparse.text.catalog import Catalog
from hvparse.text.locales import locale_of
from hvparse.text.numbers import Numbers
from hvparse.trees.examples import Examples
from hvparse.trees.meaning import MAX_DEPTH
from hvparse.trees.notation import as_labels
from hvparse.trees.schema import Schema

KERNELS = Path(__file__).with_name("training") / "kernels.jsonl"
"""Those that training a CRF calls, in order."""


@collector_paused()
def train(
    examples: Examples,
    *,
    dev: Examples | None = None,
    catalog: Catalog | Mapping[str, Any] | PathLike | None = None,
    schema: Schema | None = None,
    method: str | None = None,
    ordered: bool = False,
    negatives: str | Collection[str] = "auto",
    dominating: str | Collection[str] | None = None,
    paper: bool = False,
    depth: int | None = None,
    language: str | None = None,
    vectors: PathLike = "auto",
    encoder: PathLike | None = None,
    encoder_layers: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress = QUIET,
) -> Parser:
    """Learn a parser from examples. `hvparse.train` explains the options."""
    method = method or ("hvs" if paper else "crf")
    if method not in ("crf", "hvs"):
        raise InputError(f"there is no method {excerpt(method)}; use 'crf' or 'hvs'")
    if paper and method != "hvs":
        raise InputError("the paper's setting is for the HVS model; use the method 'hvs' with it")
    if encoder is not None and method != "crf":
        raise InputError(
            "an encoder scores for the CRF; leave out the method 'hvs', or the encoder"
        )
    if vectors not in ("auto", "none") and method != "crf":
        raise InputError("word vectors are for the CRF; leave out the method 'hvs', or the vectors")
    if pretrained := open_pretrained(encoder, encoder_layers):
        with needing_extra("encoder"):
            from hvparse.semantic.training.encoder import train_with_encoder
    if depth is None:
        depth = PAPER_DEPTH if paper else MAX_DEPTH
    material = gather(examples, dev, catalog, schema, progress)
    if material.dev == []:
        raise InputError("the dev set is empty; add examples to it, or leave it out")
    language = language or _declared_language(material.schema, progress)
    with compiling_ahead(KERNELS, jobs) if method == "crf" else contextlib.nullcontext():
        parts = spoken_parts(material, language, seed, progress)
        numbers = Numbers.of_language(language)
        shorter = (
            fragments(parts.examples, material.catalog, numbers, seed) if method == "crf" else []
        )
        training_set = TrainingSet(
            parts.examples + shorter,
            parts.dev,
            material.catalog,
            numbers,
            Settings(ordered, paper, depth),
            seed,
            progress,
            for_crf=method == "crf",
            schema=material.schema,
            language=language,
        )
        if vectors != "auto":
            training_set.vectors = choose_vectors(vectors, training_set, progress)
        hvs = HvsTraining(
            training_set, as_labels(dominating or ()), jobs, progress, alone=method == "hvs"
        )
        targets = (
            None if negatives == "auto" else [] if negatives == "none" else as_labels(negatives)
        )
        if method == "hvs":
            model = train_hvs(training_set, hvs, targets, jobs, progress)
        else:
            # For a CRF they only start the alignment, which is not worth a search.
            if targets is None:
                targets = hvs.extractor.candidates
            if pretrained is None:
                model = train_crf(training_set, hvs, targets, jobs, executor, progress)
            else:
                model = train_with_encoder(training_set, hvs, targets, pretrained, jobs, progress)
        model = dataclasses.replace(model, schema=material.schema, language=language)
        model = with_dialogue(model, material.examples, parts)
    if described := model.values.describe_types():
        progress.note(type_report(described))
    return Parser(model, training_set.unaligned, TrainingSummary.of(material.examples))


def _declared_language(schema: Schema, progress: Progress) -> str:
    """A file may name no real language, as a Rasa bot's "xx" does, and the user asked for none."""
    try:
        locale_of(schema.language or "en")
    except InputError:
        progress.warn(
            f"the files name the language {excerpt(schema.language)}, which is unknown, so numbers "
            "and dates are read as English; choose another with --language"
        )
        return "en"
    return schema.language or "en"
