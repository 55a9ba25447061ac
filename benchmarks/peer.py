"""What users do today: match values to mark spans, tag with CRFsuite, and classify the root."""

import re
import tempfile
from pathlib import Path

import pycrfsuite
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from hvparse import Concept, Meaning

_WORD = re.compile(r"\w+|[^\w\s]")


class Peer:
    """B/I tags of each leaf's path; 100 L-BFGS iterations with c1 = c2 = 0.05."""

    def __init__(self, examples):
        roots = [example.meaning[0].label for example in examples]
        self.classifier = make_pipeline(
            CountVectorizer(ngram_range=(1, 2)), LogisticRegression(C=10)
        )
        self.classifier.fit([example.text for example in examples], roots)
        trainer = pycrfsuite.Trainer(
            params={"c1": 0.05, "c2": 0.05, "max_iterations": 100}, verbose=False
        )
        for example, root in zip(examples, roots, strict=True):
            words = _WORD.findall(example.text)
            trainer.append(_features(words, root), _tags(words, example.meaning))
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model")
            trainer.train(str(model))
            self.__setstate__((self.classifier, model.read_bytes()))

    def __getstate__(self):
        return self.classifier, self.model

    def __setstate__(self, state):
        self.classifier, self.model = state  # The tagger reads the model without keeping it alive.
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open_inmemory(self.model)

    def parse_many(self, texts):
        meanings = []
        for text, root in zip(texts, self.classifier.predict(texts), strict=True):
            words = _WORD.findall(text)
            leaves = []
            for word, tag in zip(words, self.tagger.tag(_features(words, root)), strict=True):
                if tag[0] == "I" and leaves and leaves[-1][0] == tag[1:]:
                    leaves[-1][1].append(word)
                elif tag != "O":
                    leaves.append((tag[1:], [word]))
            paths = [(path.split("\t"), " ".join(value)) for path, value in leaves]
            meanings.append(Meaning([Concept(str(root), children=_nest(paths))]))
        return meanings


def _features(words, root):
    lower = ["<s>"] * 3 + [word.lower() for word in words] + ["</s>"] * 3
    return [
        [
            *(f"{offset}={lower[at + offset]}" for offset in range(-3, 4)),
            f"left={lower[at - 1]} {lower[at]}",
            f"right={lower[at]} {lower[at + 1]}",
            f"prefix={lower[at][:3]}",
            f"suffix={lower[at][-3:]}",
            f"shape={word.istitle()}{word.isdigit()}",
            f"root={root}",
        ]
        for at, word in enumerate(words, start=3)
    ]


def _tags(words, meaning):
    lower = [word.lower() for word in words]
    tags = ["O"] * len(words)
    leaves = [(path, c.value) for path, c in meaning.walk() if c.value is not None]
    for path, value in sorted(leaves, key=lambda leaf: -len(str(leaf[1]))):
        wanted = _WORD.findall(str(value).lower())
        name = "\t".join(path[1:])
        for start in range(len(words)):
            span = slice(start, start + len(wanted))
            if lower[span] == wanted and set(tags[span]) == {"O"}:
                tags[span] = ["B" + name] + ["I" + name] * (len(wanted) - 1)
                break
    return tags


def _nest(paths):
    inner = {}
    for (label, *below), value in paths:
        if below:
            inner.setdefault(label, []).append((below, value))
    leaves = [Concept(path[0], value) for path, value in paths if len(path) == 1]
    return (*leaves, *(Concept(label, children=_nest(below)) for label, below in inner.items()))
