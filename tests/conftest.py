import logging
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from hvparse.app.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Any test may be the first to need a kernel.
logging.getLogger("hvparse.compiling").disabled = True


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora. A test that asks for it skips where it is absent."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the evaluation data is not here")
    return folder


@pytest.fixture(scope="session")
def run():
    """Run the command line in this process. A traceback fails the test."""

    def run(*arguments, stdin=None):
        return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)

    return run
