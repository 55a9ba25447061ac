"""What each POST route answers, as JSON text."""

from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from hvparse.app.bulk import schema_under, usual_options, with_defaults
from hvparse.app.server import try_it
from hvparse.app.server.batching import Batcher
from hvparse.app.server.requests import CURE, Body, Options, require_known, utterance_in
from hvparse.errors import InputError
from hvparse.formats.names import RESULT_FORMATS
from hvparse.formats.result_forms import PLAIN_FORMS, in_form
from hvparse.formats.results import write_json
from hvparse.semantic.data.settings import excess
from hvparse.semantic.parser import Parser
from hvparse.semantic.results.pipeline import weight_of
from hvparse.trees.examples import Result
from hvparse.trees.utterance import Utterance

_BRIEF = 500  # Characters. Parsing a shorter text takes less than handing it to a thread.
_FIELDS = (*Utterance._fields, "texts", *Options._fields, "format")
_SHARED_FIELDS = ("now", "context", "prompt")  # Beside `texts`, they hold for each that lacks them.


class Answers:
    def __init__(self, parser: Parser, min_confidence: float | None, max_batch: int) -> None:
        self._parser = parser
        self._max_batch = max_batch
        self._batcher = Batcher(parser)
        self._given: Body = {} if min_confidence is None else {"min_confidence": min_confidence}
        self._defaults = {
            form: Options(**usual_options(parser, form) | self._given) for form in RESULT_FORMATS
        }

    async def parse(self, body: Body) -> str:
        require_known(body, _FIELDS)
        form = body.get("format", "jsonl")
        if form not in RESULT_FORMATS:
            raise InputError(f'give "format" as one of {", ".join(RESULT_FORMATS)}')
        options = self._defaults[form].updated(body)
        if "texts" in body:
            return await run_in_threadpool(self._parse_batch, body, form, options)
        utterance = utterance_in(body, self._parser.schema)
        if weight_of(utterance) > _BRIEF:
            (reply,) = await run_in_threadpool(self._replies, [utterance], body, form, options)
            return reply
        return self._reply(await self._batcher.parse(utterance, options), utterance, body, form)

    async def rasa(self, body: Body) -> str:
        """Rasa's clients also send fields such as `message_id`, which mean nothing here."""
        known = {name: body[name] for name in Utterance._fields if name in body}
        return await self.parse(known | {"format": "rasa"})

    async def drawing(self, body: Body) -> str:
        """For the page, which shows what was refused as well as that it was."""
        utterance = utterance_in(body, self._parser.schema)
        result = await run_in_threadpool(self._parser.parse, utterance, nbest=try_it.NBEST)
        return write_json(try_it.answer(result, self._defaults["jsonl"].min_confidence))

    def _parse_batch(self, body: Body, form: str, options: Options) -> str:
        """A blank text keeps the place of each item that has a fault."""
        items = body["texts"]
        if not isinstance(items, list) or "text" in body or "hypotheses" in body:
            raise InputError(CURE)
        if len(items) > self._max_batch:
            raise HTTPException(413, f"{len(items)} texts; send at most {self._max_batch} at once")
        given = {name: body[name] for name in _SHARED_FIELDS if name in body}
        shared = utterance_in(given | {"text": ""}, self._parser.schema) if given else None
        utterances = []
        faults = []
        for index, item in enumerate(items):
            try:
                utterances.append(self._item(item, shared))
                fault = excess(utterances[-1].text)
            except InputError as error:
                utterances.append(Utterance(""))
                fault = str(error)
            if fault:
                faults.append({"index": index, "error": fault})
        replies = ", ".join(self._replies(utterances, body, form, options))
        errors = f', "errors": {write_json(faults)}' if faults else ""
        return f'{{"results": [{replies}]{errors}}}'

    def _item(self, item: Any, shared: Utterance | None) -> Utterance:
        fields = item if isinstance(item, dict) else {"text": item}
        require_known(fields, Utterance._fields)
        utterance = utterance_in(fields, self._parser.schema)
        return utterance if shared is None else with_defaults(utterance, shared)

    def _replies(
        self, utterances: list[Utterance], body: Body, form: str, options: Options
    ) -> list[str]:
        results = self._parser.parse_many(utterances, jobs=1, **options._asdict())
        return [
            self._reply(result, utterance, body, form)
            for result, utterance in zip(results, utterances, strict=True)
        ]

    def _reply(self, result: Result, utterance: Utterance, body: Body, form: str) -> str:
        schema = schema_under(self._parser, self._given | body)
        reply = in_form(result, form, schema, "nbest" in body, utterance.now)
        return write_json(reply) if form in PLAIN_FORMS else reply
