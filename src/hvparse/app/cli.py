"""The `hvparse` command."""

import io
import sys
from typing import Any

import click

from hvparse.app import convert, demo, evaluate, inspect, parse, rerank, score, serve, train
from hvparse.app.compile import compile_kernels
from hvparse.errors import InputError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException(
                "out of memory; give less at once, or lower --jobs"
            ) from None
        except BrokenPipeError:
            raise  # Click ends quietly, as `| head` expects.
        except OSError as error:  # Named files have their own messages, so this is the output.
            raise click.ClickException(f"cannot write the results ({error})") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hvparse")
def main() -> None:
    """Learn a semantic parser from sentences and their meanings, and rerank n-best lists."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Results are UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


main.add_command(demo.demo)
main.add_command(train.train)
main.add_command(parse.parse)
main.add_command(evaluate.evaluate)
main.add_command(parse.align)
main.add_command(score.score)
main.add_command(score.compare)
main.add_command(rerank.rerank)
main.add_command(inspect.inspect)
main.add_command(convert.convert)
main.add_command(serve.serve)
main.add_command(compile_kernels)
