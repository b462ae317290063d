"""The commands, flags and variables that the binary accepts, as its --help tells them."""

import functools
import re

from tests.harness.firn import run_firn

Command = tuple[str, ...]

# They mean something else to `firn serve`.
_NOT_SHARED = {(("analyze",), "--state"), (("analyze",), "--policies")}


@functools.cache
def _help(command: Command) -> str:
    return run_firn(*command, "--help").stdout


def commands(parent: Command = ()) -> list[Command]:
    listing = _help(parent).partition("\nCommands:\n")[2].partition("\n\n")[0]
    names = re.findall(r"^  (\w+)", listing, re.M)
    return [command for name in names for command in commands((*parent, name))] or [parent]


def flags_of(command: Command) -> dict[str, bool]:
    """Whether each flag takes a value."""
    listing = _help(command).partition("\nExample")[0]
    found = re.findall(r"^  (--[\w-]+)\S*( \S)?", listing, re.M)
    return {flag: bool(value) for flag, value in found if flag != "--config"}


def variable_of(command: Command, flag: str) -> str:
    is_shared = flag in flags_of(("serve",)) and (command, flag) not in _NOT_SHARED
    words = ["firn", *([] if is_shared else command), flag.removeprefix("--")]
    return "_".join(words).replace("-", "_").upper()
