import pytest
from random_trees import deep_text

from hvparse.errors import InputError
from hvparse.scoring.evalb import evalb_report

GOLD = "(TOP (S (NP-SBJ (DT The) (NN kettle)) (VP (VBD boiled) (PRT (RP over))) (. .)))"
PARAMS = ["# Settings", "DELETE_LABEL TOP", "DELETE_LABEL .", "EQ_LABEL ADVP PRT", "CUTOFF_LEN 4"]


@pytest.fixture
def report(write):
    def report(golds, tests, params=PARAMS):
        return evalb_report(write("gold", *golds), write("test", *tests), write("prm", *params))

    return report


def numbers(report, sentence):
    return " ".join(report.splitlines()[2 + sentence].split())


def test_valid_error_and_skipped_sentences(report):
    crossed = "(TOP (S (DT The) (VP (NN kettle) (VBD boiled)) (ADVP (RB over)) (. .)))"
    text = report([GOLD] * 4, [crossed, GOLD.replace("(. .)", "(NN .)"), "", GOLD])
    assert numbers(text, 1) == "1 5 0 50.00 66.67 2 4 3 1 4 3 75.00"
    assert numbers(text, 2) == "2 5 1 0.00 0.00 0 0 0 0 0 0 0.00"
    assert numbers(text, 3) == "3 5 2 0.00 0.00 0 0 0 0 0 0 0.00"
    assert numbers(text, 6) == "75.00 85.71 6 8 7 1 8 7 87.50"
    everything, short = text.split("-- len<=4 --")
    assert "Number of Valid sentence  =      2\n" in everything
    assert "Bracketing FMeasure       =  80.00\n" in everything
    assert "Bracketing FMeasure       =   0.00\n" in short


def test_a_root_that_is_not_deleted_counts_and_labels_can_be_ignored(report):
    test = GOLD.replace("TOP", "S1").replace("VP", "XP")
    assert numbers(report([GOLD], [test]), 1).startswith("1 5 0 75.00 60.00")
    assert numbers(report([GOLD], [test], [*PARAMS, "LABELED 0"]), 1).startswith("1 5 0 100.00 80")


def test_a_quote_that_one_side_deletes_is_put_back(report):
    gold = "(S (NP (NNS bees) (POS ')) (NN hum))"
    test = "(S (NP (NNS bees)) ('' ') (NN hum))"
    params = ["DELETE_LABEL ''", "QUOTE_LABEL ''", "QUOTE_LABEL POS"]
    assert numbers(report([gold], [test], params[:1]), 1).startswith("1 3 1")
    assert numbers(report([gold], [test], params), 1) == "1 3 0 50.00 50.00 1 2 2 0 3 2 66.67"


def test_too_many_errors_stop_the_run(report):
    with pytest.raises(InputError, match=r"test:3: .* raise MAX_ERROR"):
        report([GOLD] * 3, ["(S (NN other))"] * 3, ["MAX_ERROR 1"])


def test_an_unknown_setting_or_an_empty_file_is_refused(report):
    with pytest.raises(InputError, match=r"prm:2: 'EQ_LABEL NP' is not an evalb setting"):
        report([GOLD], [GOLD], ["DEBUG 0", "EQ_LABEL NP"])
    with pytest.raises(InputError, match="prm: no settings"):
        report([GOLD], [GOLD], [])


def test_a_very_deep_tree_is_scored(report):
    assert " 2000 2000 2000 " in numbers(report([deep_text(2000)], [deep_text(2000)]), 1)


def test_the_report_equals_evalbs_own(data):
    folder = data / "evalb"
    sample = [folder / f"sample.{ending}" for ending in ("gld", "tst", "prm")]
    assert evalb_report(*sample) == (folder / "sample.rsl").read_text()
    references = sorted(data.glob("nbest/*/reference/*.evalb"))
    assert references
    for path in references:
        gold = path.parents[1] / f"{path.name.split('.')[0]}.gold.mrg"
        found = evalb_report(gold, path.with_suffix(".mrg"), folder / "COLLINS-noabort.prm")
        assert found == path.read_text()
