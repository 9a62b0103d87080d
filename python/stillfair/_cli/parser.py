"""A parser that offers each command its Python function's keywords."""

import argparse
import functools
import inspect
import os
import re
import textwrap
from collections.abc import Sequence
from typing import Any, get_args

import stillfair
from stillfair._call import DECLARED
from stillfair._cli.commands import COMMANDS, WIDTH
from stillfair._options import Flag
from stillfair._text import listed

_EXIT_STATUS = (
    "Exit status: 0 done or pass; 1 fail, alarm or mismatch; 2 bad input, usage or a\n"
    "full disk; 3 undecided; 4 internal error."
)


class _Once(argparse.Action):
    """Refuses a second value, where argparse would silently keep the last."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest, values) != values:
            parser.error(f"{option_string} is given twice, with different values")
        setattr(namespace, self.dest, values)


class _Completion(argparse.Action):
    """Print a script that completes commands and options in this shell."""

    def __call__(self, parser: argparse.ArgumentParser, _: Any, shell: Any, *__: Any) -> None:
        import shtab

        [commands] = parser._get_positional_actions()
        for command in vars(commands)["choices"].values():
            for action in command._actions:
                if str(action.metavar).partition(".")[0] in ("DATA", "RECORD", "F", "X"):
                    action.complete = shtab.FILE
        print(shtab.complete(parser, shell))
        parser.exit()


def parse(arguments: Sequence[str]) -> dict[str, Any]:
    """The command and the options that were given, by their Python names."""
    parser = argparse.ArgumentParser(
        prog="stillfair",
        description=f"{stillfair.__doc__}\n\n{COMMANDS['demo'].example}",
        epilog=_EXIT_STATUS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"stillfair {stillfair.__version__}")
    parser.add_argument(
        "--completion",
        action=_Completion,
        default=argparse.SUPPRESS,
        choices=("bash", "zsh", "tcsh"),
        help=_Completion.__doc__,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, about in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=about.question,
            description=f"{textwrap.fill(about.question, WIDTH)}\n\n{about.example}",
            epilog=_EXIT_STATUS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            add_help=False,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
        )
        if name in arguments or (arguments[:1] and arguments[0].startswith("--completion")):
            _add_options(command, name)
    if not arguments:
        parser.exit(2, parser.format_help())
    known, unknown = parser.parse_known_args(_with_negative_values_attached(arguments))
    if unknown:
        several = " To read several files, give their folder, or a glob in quotes."
        hint = several if all(map(os.path.isfile, unknown)) else ""
        parser.error(f"unrecognized arguments: {listed(unknown, 3)}.{hint}")
    return vars(known)


def _add_options(command: argparse.ArgumentParser, name: str) -> None:
    keywords = [*inspect.signature(getattr(stillfair, name)).parameters, "json"]
    usage = ["%(prog)s"]
    common = COMMANDS[name].common.split()
    section = functools.cache(command.add_argument_group)
    for keyword in dict.fromkeys([*common, *DECLARED]):
        field = DECLARED[keyword]
        flag = field.metadata.get("flag")
        if flag is None or keyword not in keywords:
            continue
        if flag.section is None:
            usage.append(flag.metavar)
            command.add_argument(keyword, metavar=flag.metavar, help=flag.help)
            continue
        group = section("common options" if keyword in common else flag.section)
        settings = _settings(flag, get_args(field.type) or (field.type,))
        group.add_argument(f"--{keyword.replace('_', '-')}", **settings)
    section("running").add_argument("-h", "--help", action="help", help="show this help")
    command.usage = " ".join([*usage, "[options]"])


def _settings(flag: Flag, types: tuple[Any, ...]) -> dict[str, Any]:
    text = flag.help.replace("%", "%%")
    if flag.metavar is None:
        return {"action": "store_true", "help": text}
    kind = types[0] if types[0] in (int, float) else str
    action = "append" if flag.repeats else _Once
    return {"action": action, "type": kind, "metavar": flag.metavar, "help": text}


def _with_negative_values_attached(arguments: Sequence[str]) -> list[str]:
    """argparse takes -1e-3 for an option, unless it is written --threshold=-1e-3."""
    attached: list[str] = []
    for argument in arguments:
        if attached and re.match(r"-\.?\d", argument) and re.fullmatch(r"--[\w-]+", attached[-1]):
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached
