"""A made-up language with agreement and attachment that only hidden states or words can explain."""

from random import Random

from toy_treebank import MARKS, THINGS, TOOLS, VERBS

from hvparse.formats.penn import parse_tree


def make_trees(count, seed):
    random = Random(seed)

    def noun_phrase(nouns):
        adjective = random.choice(["", "", "(JJ small)", "(JJ green)"])
        return f"(NP (DT {random.choice(['the', 'a'])}) {adjective} (NN {random.choice(nouns)}))"

    def sentence():
        subject = random.choice(["(NP-SBJ (PRP She))", "(NP-SBJ-1 (NNP Noor))", "(NP (-NONE- *))"])
        thing = noun_phrase(THINGS)
        nouns = random.choice([TOOLS, MARKS, ()])
        phrase = f"(PP (IN with) {noun_phrase(nouns)})" if nouns else ""
        objects = f"(NP {thing} {phrase})" if nouns == MARKS else f"{thing} {phrase}"
        return f"(S {subject} (VP (VBD {random.choice(VERBS)}) {objects}))"

    def text():
        form = random.choices(["{0}", "{0} (CC and) {1}", "(`` ``) {0} ('' '')"], [6, 1, 1])[0]
        if form == "{0}":
            return f"(TOP {sentence()[:-1]} (. .)))"
        return f"(TOP (S {form.format(sentence(), sentence())} (. .)))"

    return [parse_tree(text()) for _ in range(count)]
