"""With many intents, each batch is scored for the slots of a shortlist of them."""

import itertools

import numpy as np
import pytest

import hvparse
from hvparse.lattice.moves import UNIT
from hvparse.semantic.crf import configs, shortlists

VERBS = ["open", "close", "paint", "clean", "sell", "move"]
THINGS = ["door", "boat", "fence", "piano"]
INTENTS = list(itertools.product(VERBS, THINGS))


def order(verb, thing, name):
    return f"{verb} the {thing} for {name}", f'{verb}_{thing}({verb}_{thing}_owner="{name}")'


@pytest.fixture(scope="module")
def trained():
    """The parser; and each draw's sampler, examples and shortlist."""
    draws = []
    draw = shortlists.ShortlistSampler.draw

    def recorded(sampler, examples, random):
        draws.append((sampler, examples, draw(sampler, examples, random)))
        return draws[-1][-1]

    names = itertools.cycle(["ada", "bo", "cyril", "dina", "emil"])
    examples = [order(*intent, next(names)) for intent in INTENTS for _ in range(2)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(configs, "SMALL", configs.SMALL._replace(may_shortlist=True, linear_share=0))
        patch.setattr(shortlists, "_MANY_ROOTS", 10)
        patch.setattr(shortlists, "_MANY_SLOTS", 10)
        patch.setattr(shortlists, "_RIVALS", 3)
        patch.setattr(shortlists.ShortlistSampler, "draw", recorded)
        return hvparse.train(examples, jobs=1), draws


def test_every_intent_and_its_slot_are_learnt(trained):
    parser, _ = trained
    for intent in INTENTS:
        text, meaning = order(*intent, "zofie")
        assert str(parser.parse(text).meaning) == meaning


def test_a_shortlist_has_its_examples_roots_and_a_few_rivals(trained):
    _, draws = trained
    assert draws
    for sampler, examples, shortlist in draws[::50]:
        training_set = sampler._training_set
        stack_of_state = training_set.inventory.stacks.stack_of_state
        is_allowed = shortlist.penalties == 0
        paths = training_set.inventory.label_paths
        roots = {paths[stack][0] for stack in stack_of_state[is_allowed] if paths[stack][1:]}
        assert is_allowed[training_set.inventory.stacks.depths[stack_of_state] == 1].all()
        own = {training_set.spoken[at].annotation.example.meaning[0].label for at in examples}
        assert own < roots
        assert len(roots) == len(own) + 3
        assert len(shortlist.units) <= len(INTENTS) + len(roots) + 4
        renumbered = shortlist.lattice.states[is_allowed, UNIT]
        assert np.array_equal(
            shortlist.units[renumbered], training_set.lattice.states[is_allowed, UNIT]
        )
