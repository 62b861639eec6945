"""Finds the benchmarks, runs each in a process of its own, and prints one table."""

import ast
import importlib
import multiprocessing
import os
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
from rich.console import Console

from bench.harness.figures import Figure, table
from bench.harness.setting import Bench

TABLE_WIDTH = 220


def discover() -> list[str]:
    """Read, not imported: a benchmark may need its peers or Django before it can load."""
    folder = Path(__file__).parent.parent
    sources = {path.stem: path for path in folder.glob("[!_]*.py")}
    sources |= {path.parent.name: path for path in folder.glob("*/__init__.py")}
    return sorted(name for name, path in sources.items() if _defines_run(path))


def _defines_run(path: Path) -> bool:
    return any(
        (isinstance(node, ast.FunctionDef) and node.name == "run")
        or (isinstance(node, ast.ImportFrom) and "run" in [alias.name for alias in node.names])
        for node in ast.parse(path.read_text()).body
    )


def measure(name: str, scale: float, headline: bool) -> tuple[list[Figure], bool]:
    """The figures, and whether the benchmark ran to its end."""
    for setting in [setting for setting in os.environ if setting.startswith("NOTIFY_")]:
        del os.environ[setting]
    figures = []
    try:
        for figure in importlib.import_module(f"bench.{name}").run(Bench(scale, headline)):
            figures.append(figure)
            click.echo("  " + "  ".join(filter(None, figure.cells())), err=True)
    except Exception:
        traceback.print_exc()
        return figures, False
    return figures, True


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(discover()))
@click.option("--scale", type=click.FloatRange(0, min_open=True), default=1.0, show_default=True)
@click.option("--headline", is_flag=True, help="In delivery, email and fanout, only the main rows.")
def main(names: tuple[str, ...], scale: float, headline: bool) -> None:
    """Run the named benchmarks, or all, and print one table.

    Fails if a benchmark breaks or, at full scale, misses a target.
    """
    results: dict[str, list[Figure]] = {}
    broken = []
    for name in names or discover():
        click.echo(f"{name}:", err=True)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results[name], finished = process.submit(measure, name, scale, headline).result()
        if not finished:
            broken.append(name)
    Console(width=None if sys.stdout.isatty() else TABLE_WIDTH).print(table(results))
    if scale != 1:
        click.echo(f"Run at scale {scale:g}; the targets are set for scale 1.")
    if broken:
        raise click.ClickException(f"Did not finish: {', '.join(broken)}")
    if scale >= 1 and any(figure.met is False for each in results.values() for figure in each):
        raise click.ClickException("A target was missed.")
