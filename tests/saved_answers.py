"""What each kind of saved model is asked. The same questions were put to it when it was saved."""

import hvparse
from hvparse import Utterance
from hvparse.rerank import NBestList, parse_tree

TEXTS = [
    "Turn on the hall lamp!",
    "switch off the lamp in the kitchn",
    "turn on the lounge lamp",
    "dim to twenty-one",
    "dim to minus 4",
    "wake me at 9:45",
    "wake me at six",
    "open /var/log/",
    "a train from riga to oslo",
    "a train to nice at dusk",
    "send 14 green kites to noor in bern",
    "send seven kites to the friend of ilse",
    "the lamp",
    "zxq",
]
NOW = "2026-03-10T09:00"
UTTERANCES = [
    *(Utterance(text, NOW) for text in TEXTS),
    Utterance("a table for six on friday at 8", NOW),
    Utterance("send 12.25 euros", NOW),
    Utterance("wait 2 hours 20 minutes in the lobby", NOW),
    Utterance("um set a Pasta timer for 11 minutes please", NOW),
    Utterance("do not turn on the hall lamp", NOW),
    Utterance("turn on the hall lamp and open the blinds in the attic", NOW),
    Utterance("make it 3 minutes", NOW, context='timer(name="Tea", seconds=60)', prompt="Done."),
    Utterance(now=NOW, hypotheses=["dim two 140", "dim to 140"], context="request(level)"),
]
SENTENCES = ["“Noor vlorped a Green kite with the dent”.", "She saw the kite."]
TREES = [
    "(S1 (S (NP (PRP She)) (VP (VBD lifted) (NP (NP (DT the) (NN kite)) (PP (IN with) (NP (DT"
    " a) (NN crayon))))) (. .)))",
    "(S1 (S (NP (PRP She)) (VP (VBD lifted) (NP (DT the) (NN kite)) (PP (IN with) (NP (DT a) "
    "(NN crayon)))) (. .)))",
]


def answers(model, version):
    """Pairs of something exact, and the numbers that go with it."""
    if isinstance(model, hvparse.Parser) and version >= 3:
        return [_meaning_and_doubts(result) for result in model.parse_many(UTTERANCES, nbest=2)]
    if isinstance(model, hvparse.Parser):
        return [_meaning(result) for result in model.parse_many(TEXTS, nbest=2)]
    if isinstance(model, hvparse.syntax.TreebankParser):
        parses = [model.parse(text, raw=True, nbest=2) for text in SENTENCES]
        return [[str(parse.tree), [parse.score, parse.confidence]] for parse in parses]
    (evidence,) = model.evidence([NBestList.of(map(parse_tree, TREES), scores=[-20.0, -21.0])])
    return [["evidence", (evidence[1] - evidence[0]).tolist()]]


def _meaning(result):
    spans = [[concept.start, concept.end] for _, concept in result.meaning.walk()]
    others = [str(other.meaning) for other in result.alternatives]
    confidences = [result.confidence, *(other.confidence for other in result.alternatives)]
    return [[result.text, str(result.meaning), spans, others], confidences]


def _meaning_and_doubts(result):
    exact, confidences = _meaning(result)
    unexplained = [stretch.text for stretch in result.unexplained]
    return [[*exact, unexplained, result.refused, list(result.invalid)], confidences]
