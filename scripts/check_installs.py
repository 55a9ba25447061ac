"""Install the package and each extra as a user would, with no lock file, and run the main job.

python scripts/check_installs.py newest|oldest [PART...]

It needs uv. Set NUMBA_CACHE_DIR to reuse kernels that are already compiled.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = ROOT / "pyproject.toml"
PARTS = ["base", *tomllib.loads(PROJECT.read_text())["project"]["optional-dependencies"]]
RESOLUTIONS = {"newest": "highest", "oldest": "lowest-direct"}


def uv(*arguments: object) -> None:
    subprocess.run(["uv", "--quiet", *map(str, arguments)], check=True, cwd=ROOT)


def install(part: str, versions: str, torch: str | None, python: Path, wheel: Path) -> None:
    """The parts share one environment, but each removes whatever it does not ask for."""
    into = ["pip", "install", "--python", python]
    options = ["--exact", "--requirement", PROJECT, "--resolution", RESOLUTIONS[versions]]
    options += ["--only-binary", ":all:"]  # No user gets an old release that has no wheel.
    if part != "base":
        options += ["--extra", part]
    if torch:
        overrides = wheel.with_name("overrides.txt")
        overrides.write_text("torch; sys_platform == 'never'")
        options += ["--overrides", overrides]
    uv(*into, *options)
    uv(*into, "--no-deps", wheel)
    if torch and part == "encoder":
        pip = [sys.executable, "-m", "pip", "--python", python]
        subprocess.run([*pip, "install", "--quiet", "--no-compile", torch], check=True)


def main_job_works(part: str, python: Path) -> bool:
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as folder:
        job = [python, ROOT / "scripts" / "main_job.py", part]
        return not subprocess.run(job, cwd=folder, env=variables).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", choices=RESOLUTIONS)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the environment in")
    parser.add_argument(
        "--torch",
        metavar="REQUIREMENT",
        help="install this PyTorch, with pip, which heeds a machine's own choice of build; "
        "by default it is PyPI's, a download of several GB",
    )
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")

    failed = False
    with tempfile.TemporaryDirectory() as folder:
        environment = (given.keep or Path(folder, "environment")).absolute()
        uv("venv", "--python", sys.executable, environment)
        python = environment / "bin" / "python"
        uv("build", "--wheel", "--out-dir", folder)
        (wheel,) = Path(folder).glob("*.whl")
        for part in given.parts or PARTS:
            started = time.perf_counter()
            install(part, given.versions, given.torch, python, wheel)
            works = main_job_works(part, python)
            seconds = time.perf_counter() - started
            print(f"{part}, {given.versions}: {'works' if works else 'FAILS'} ({seconds:.0f} s)")
            failed |= not works
    sys.exit(failed)


if __name__ == "__main__":
    main()
