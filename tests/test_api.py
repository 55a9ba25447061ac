"""The public functions say what they take."""

import inspect

import pytest
from corpora import lamps

import hvparse
from hvparse import api, syntax
from hvparse.semantic.train import train


@pytest.mark.parametrize(
    ("options", "trainer"), [(api.ParserOptions, train), (api.TreebankOptions, syntax.train)]
)
def test_train_offers_and_explains_every_option_of_each_trainer(options, trainer):
    public = inspect.signature(hvparse.train).parameters
    _, *own = inspect.signature(trainer).parameters.values()
    assert {each.name for each in own} == options.__annotations__.keys()
    for each in own:
        assert public[each.name].default == each.default
        assert f"{each.name}: " in hvparse.train.__doc__


def test_an_option_for_the_other_kind_of_data_is_refused():
    with pytest.raises(hvparse.InputError, match="grammars is no option for training on examples"):
        hvparse.train(lamps(), grammars=2)


@pytest.mark.parametrize("name", sorted(set(hvparse.__all__) - {"NULL"}))
def test_each_public_name_has_a_docstring(name):
    assert inspect.getdoc(getattr(hvparse, name))
