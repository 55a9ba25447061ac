import datetime
import json

import pytest

import hvparse
from hvparse import InputError
from hvparse.formats.material import background_of

ASKED = "brew two teas"
ARGUMENTS = {"cups": 2}
SCHEMA = {"type": "object", "properties": {"cups": {"type": "integer", "maximum": 9}}}
FUNCTION = {"name": "brew", "description": "Make tea.", "parameters": SCHEMA}
MCP_TOOL = {"name": "brew", "description": "Make tea.", "inputSchema": SCHEMA}
MCP_CALL = {"method": "tools/call", "params": {"name": "brew", "arguments": ARGUMENTS}}
CALL_ITEM = {"type": "function_call", "call_id": "1", "name": "brew", "arguments": '{"cups": 2}'}
BEDROCK_TOOLS = {"tools": [{"toolSpec": MCP_TOOL | {"inputSchema": {"json": SCHEMA}}}]}
GEMINI_TOOLS = [{"functionDeclarations": [FUNCTION]}, {"googleSearch": {}}]


def user(text, **fields):
    return {"role": "user", "content": text} | fields


def reply(text, **fields):
    return {"role": "assistant", "content": text} | fields


def calling(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return reply(None, tool_calls=[{"id": "1", "type": "function", "function": function}])


RECORDS = {
    "chat": {
        "request": {
            "messages": [user(ASKED)],
            "tools": [{"type": "function", "function": FUNCTION}],
        },
        "response": {
            "choices": [{"message": calling("brew", cups=2), "finish_reason": "tool_calls"}]
        },
    },
    "responses": {
        "input": [user([{"type": "input_text", "text": ASKED}])],
        "output": [{"type": "reasoning", "id": "r", "summary": []}, CALL_ITEM],
        "tools": [{"type": "function", "strict": False} | FUNCTION, {"type": "web_search"}],
    },
    "responses with MCP": {
        "input": ASKED,
        "output": [
            {"type": "mcp_list_tools", "tools": [FUNCTION | {"input_schema": SCHEMA}]},
            CALL_ITEM | {"type": "mcp_call", "server_label": "kitchen"},
        ],
    },
    "gemini": {
        "contents": [
            {"role": "user", "parts": [{"text": ASKED}]},
            {
                "role": "model",
                "parts": [
                    {"text": "Tea, then.", "thought": True},
                    {"functionCall": {"name": "brew", "args": ARGUMENTS}},
                ],
            },
            {"role": "user", "parts": [{"functionResponse": {"name": "brew", "response": {}}}]},
            {"role": "model", "parts": [{"text": "Done."}]},
        ],
        "tools": GEMINI_TOOLS,
    },
    "gemini's SDK": {
        "request": {"contents": [{"parts": [{"text": ASKED}]}], "config": {"tools": GEMINI_TOOLS}},
        "response": {
            "candidates": [
                {
                    "content": {
                        "parts": [
                            {"text": None, "function_call": {"name": "brew", "args": ARGUMENTS}}
                        ]
                    }
                }
            ]
        },
    },
    "bedrock": {
        "input": {
            "inputBodyJson": {"messages": [user([{"text": ASKED}])], "toolConfig": BEDROCK_TOOLS}
        },
        "output": {
            "outputBodyJson": {
                "output": {
                    "message": reply(
                        [{"toolUse": {"toolUseId": "1", "name": "brew", "input": ARGUMENTS}}]
                    )
                },
                "stopReason": "tool_use",
            }
        },
    },
    "mcp": {"messages": [user(ASKED), {"jsonrpc": "2.0", "id": 1} | MCP_CALL], "tools": [MCP_TOOL]},
    "sharegpt": {
        "conversations": [
            {
                "from": "system",
                "value": f"See <tools></tools>:<tools>{json.dumps(FUNCTION)}</tools>",
            },
            {"from": "human", "value": ASKED},
            {"from": "function_call", "value": '{"name": "brew", "arguments": {"cups": 2}}'},
        ]
    },
}


@pytest.fixture
def read(saved):
    def read(*records):
        records = [r if isinstance(r, dict) else {"messages": r} for r in records]
        return hvparse.read(saved("log.jsonl", "".join(json.dumps(r) + "\n" for r in records)))

    return read


def pairs(examples):
    return [(example.text, str(example.meaning)) for example in examples]


@pytest.mark.parametrize("api", RECORDS)
def test_each_api_gives_the_call_and_its_tool(read, caplog, api):
    examples = read(RECORDS[api])
    schema = examples[0].background.schema
    assert pairs(examples) == [(ASKED, "brew(cups=2)")] and not caplog.text
    assert schema.invalid(hvparse.parse_meaning("brew(cups=10)")) == ("brew.cups",)
    assert schema.descriptions() == {("brew",): "Make tea."}


@pytest.mark.parametrize(
    "text",
    [
        '<think>Tea.</think><tool_call>\n{"name": "brew", "arguments": {"cups": 2}}\n</tool_call>',
        "<tool_call>{'name': 'brew', 'arguments': {'cups': 2}}</tool_call>",
        '[TOOL_CALLS][{"name": "brew", "arguments": {"cups": 2}}]',
        '[TOOL_CALLS]brew[ARGS]{"cups": 2}',
        '<|python_tag|>{"name": "brew", "parameters": {"cups": 2}}<|eom_id|>',
        '<function=brew>{"cups": 2}</function>',
        "<tool_call><function=brew>\n<parameter=cups>\n2\n</parameter>\n</function></tool_call>",
        '<invoke name="brew"><parameter name="cups">2</parameter></invoke>',
        """<functioncall> {"name": "brew", "arguments": '{"cups": 2}'} <|endoftext|>""",
        'Here:\n```json\n{"name": "brew", "arguments": "{\\"cups\\": 2}"}\n```',
        "[brew(cups=2)]",
        'Thought: tea.\nAction: brew\nAction Input: {"cups": 2}',
    ],
)
def test_a_call_in_the_text(read, text):
    record = {"messages": [user(ASKED), reply(text)], "tools": [MCP_TOOL]}
    assert pairs(read(record)) == [(ASKED, "brew(cups=2)")]


@pytest.mark.parametrize(
    "replies",
    [
        [reply('<tool_call>{"name": "brew", "argu')],
        [reply("<|tool▁call▁begin|>brew")],
        [reply("brew(2)")],
        [reply("")],
        [reply("Let me", finish_reason="length")],
        [reply("Sure.", tool_invocations=[{"name": "brew"}])],
        [
            reply(
                [{"type": "server_tool_use", "name": "search"}, {"type": "text", "text": "Found."}]
            )
        ],
        [{"type": "web_search_call"}, reply("Found.")],
        [reply("One moment."), {"role": "tool", "content": "ok"}, reply("Done.")],
        [calling("brew") | {"weight": 0}, reply("Done.")],
    ],
)
def test_a_turn_that_is_not_understood_is_not_learnt_as_out_of_scope(read, caplog, replies):
    assert read([user(ASKED), *replies]) == []
    assert "log.jsonl:1: passed over a turn" in caplog.text


def test_plain_words_mean_out_of_scope(read):
    assert pairs(read([user("hm"), reply("I have no tool for that (sorry).")])) == [("hm", "")]


def test_calls_that_are_not_to_be_learnt(read):
    wrong = calling("boil") | {"weight": 0}
    failed = user([{"type": "tool_result", "is_error": True}])
    examples = read(
        [user("a"), wrong, calling("brew")],
        [user("b"), calling("brew", cups=20), failed, calling("brew", cups=2)],
    )
    assert pairs(examples) == [("a", "brew"), ("b", "brew(cups=2)")]
    assert "boil" not in examples[0].background.schema.shapes


def test_a_text_beside_a_result_starts_a_turn(read):
    both = user([{"type": "tool_result"}, {"type": "text", "text": "and toast"}])
    examples = read([user("tea"), calling("brew"), both, calling("toast")])
    assert pairs(examples) == [("tea", "brew"), ("and toast", "toast")]


def test_earlier_turns_give_context_prompt_and_time(read):
    first, second, third = read(
        [
            user(ASKED, timestamp="2031-05-06T09:30:00+02:00"),
            calling("brew", cups=2),
            reply("They are on."),
            user("thanks", created_at=1_935_819_060_000),
            reply("Any time."),
            user("make it three"),
            calling("brew", cups=3),
        ]
    )
    assert first.utterance == hvparse.Utterance(ASKED, "2031-05-06T09:30:00+02:00")
    assert second.now - first.now == datetime.timedelta(minutes=1)
    assert (str(second.context), second.prompt) == ("brew(cups=2)", "They are on.")
    assert third.utterance == hvparse.Utterance(third.text, second.now, "brew(cups=2)", "Any time.")
    system = {"role": "system", "content": "Be brief. Today is Tuesday, 2031-05-06."}
    assert read([system, user("a"), calling("b")])[0].now == datetime.date(2031, 5, 6)


def test_an_answer_carries_what_was_settled_before_it(read):
    chat = [
        user("some mint tea"),
        reply("How many cups?"),
        user("4"),
        calling("brew", leaf="mint", cups=4),
    ]
    offer = [user("I am cold"), reply("Shall I brew 2 cups?"), user("yes"), calling("brew", cups=2)]
    assert [(e.text, str(e.context), e.prompt) for e in read(chat, offer)] == [
        ("some mint tea", "None", None),
        ("4", 'brew(leaf="mint")', "How many cups?"),
        ("yes", "brew(cups=2)", "Shall I brew 2 cups?"),
    ]


@pytest.mark.parametrize("timestamp", [None, "2031-05-06T09:30"])
@pytest.mark.parametrize(
    ("request_", "settled"),
    [
        ("tea tomorrow at 4:30 pm", {"day": "2031-05-07", "time": "16:30"}),
        ("tea on Friday at 4:30 pm", {"at": "2031-05-09T16:30:00+02:00"}),
        ("tea, steeped for five minutes", {"seconds": 300}),
        ("tea for $2.50", {"cents": 250, "currency": "USD"}),
    ],
)
def test_values_that_are_worked_out_are_settled_too(read, timestamp, request_, settled):
    asked = [user(request_, timestamp=timestamp), reply("How many cups?")]
    first, answer = read([*asked, user("seven"), calling("brew", cups=7, **settled)])
    assert {slot.label: slot.value for slot in first.meaning[0].children} == settled
    assert answer.context == first.meaning


@pytest.mark.parametrize(
    ("answer", "arguments", "is_learnt"),
    [
        ("yes", {"cups": 2, "leaf": "mint"}, True),
        ("no, three", {"cups": 3, "leaf": "mint"}, False),
        ("no, assam", {"cups": 2, "leaf": "assam"}, False),
        ("yes, big ones", {"cups": 2, "leaf": "mint", "size": "L"}, False),
    ],
)
def test_a_request_is_learnt_if_it_is_confirmed(read, answer, arguments, is_learnt):
    asked = [user("two cups of mint"), reply("Shall I brew 2 cups of mint?")]
    examples = read([*asked, user(answer), calling("brew", **arguments)])
    request = [("two cups of mint", 'brew(cups=2, leaf="mint")')]
    assert pairs(examples[:-1]) == request * is_learnt


def test_what_was_settled_is_read_in_the_given_language(saved):
    chat = [user("Tee für übermorgen"), reply("Wie viele?"), user("drei")]
    record = {"messages": [*chat, calling("brew", cups=3, day="2031-05-08")]}
    examples = hvparse.read(saved("log.jsonl", json.dumps(record)), language="de")
    assert str(examples[-1].context) == 'brew(day="2031-05-08")'


def test_a_request_that_is_declined_or_dropped_is_not_out_of_scope(read):
    declined = [user("two cups"), reply("Shall I make 2?"), user("no"), reply("Fine.")]
    dropped = {"messages": [user("brew something"), reply("How many?")], "tools": [FUNCTION]}
    greeting = [user("hello"), reply("Hello! How can I help?")]
    assert pairs(read(declined, dropped, greeting)) == [("no", ""), ("hello", "")]


def test_a_history_that_each_request_repeats_is_read_once(read):
    chat = [
        user("tea"),
        calling("brew"),
        {"role": "tool"},
        reply("On."),
        user("stop"),
        calling("stop"),
    ]
    requests = [{"messages": chat[:end], "timestamp": f"2031-05-0{end}"} for end in (2, 4, 6)]
    examples = read(*requests, chat[:2])
    assert [(e.text, e.now and e.now.day) for e in examples] == [
        ("tea", 2),
        ("stop", 6),
        ("tea", None),
    ]


def test_a_response_may_name_the_one_before(read):
    first = {"id": "r1", "input": ASKED, "output": [CALL_ITEM]}
    second = {"id": "r2", "previous_response_id": "r1", "input": "again", "output": [CALL_ITEM]}
    assert [(e.text, str(e.context)) for e in read(first, second)] == [
        (ASKED, "None"),
        ("again", "brew(cups=2)"),
    ]


DATED = {
    "name": "brew",
    "parameters": {"properties": {"day": {"format": "date"}, "leaf": {"enum": ["mint"]}}},
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tools.json", json.dumps([{"type": "function", "function": DATED}])),
        ("tools.json", json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": [DATED]}})),
        ("tools.json", json.dumps({"toolConfig": {"tools": [{"toolSpec": DATED}]}})),
        ("tools.jsonl", json.dumps(DATED)),
        ("tools.yaml", f"tools:\n- {json.dumps(DATED)}"),
    ],
)
def test_tools_in_a_file_of_their_own(saved, tmp_path, name, content):
    with pytest.raises(InputError, match="declare tools, but hold no examples"):
        hvparse.read(saved(name, content))
    saved("a.jsonl", json.dumps({"text": ASKED, "meaning": MCP_CALL}))
    examples = hvparse.read(tmp_path)
    catalog, _ = background_of(examples)
    assert pairs(examples) == [(ASKED, "brew(cups=2)")]
    assert (catalog.entries, catalog.types) == ({"leaf": {"mint": []}}, {"day": "date"})
