"""Builds a mutant from a finished build, compiling only the units that see a changed file."""

import fcntl
import re
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = "weir-subjects"
# With access to private members, a mutant seldom has to edit a header.
MUTANT_FLAGS = ("-O0", "-w", "-fno-access-control")


class CannotJudge(Exception):
    """Something other than the mutation went wrong, so there is no verdict."""


def without_outputs(command: list[str]) -> list[str]:
    """Leaves out the arguments that would write into the build tree."""
    kept = []
    arguments = iter(command)
    for argument in arguments:
        if argument in ("-o", "-MT", "-MF"):
            next(arguments)
        elif argument not in ("-MD", ":", "&&") and "--dependency-file" not in argument:
            kept.append(argument)
    return kept


class Build:
    def __init__(self, tree: Path) -> None:
        self.tree = tree
        self.program = tree / "bin" / TARGET
        # As scripts/build does, since Ninja may rewrite its logs.
        with open(f"{tree}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            commands = [shlex.split(line) for line in self._ninja("commands", TARGET)]
            self.link = without_outputs(commands[-1])
            self.compiles = {
                command[command.index("-o") + 1]: without_outputs(command)
                for command in commands
                if "-MD" in command
            }
            self.inputs = self._read_inputs()
        files = set().union(*self.inputs.values())
        # Read now, so that work on the source can go on meanwhile.
        self.sources = {file: file.read_text() for file in files if tree not in file.parents}

    def _ninja(self, *tool: str) -> list[str]:
        return subprocess.check_output(
            ["ninja", "-t", *tool], cwd=self.tree, text=True
        ).splitlines()

    def _read_inputs(self) -> dict[str, set[Path]]:
        """The project's files that went into each object."""
        inputs: dict[str, set[Path]] = {}
        files: set[Path] = set()
        for line in self._ninja("deps", *self.compiles):
            if ": #deps" in line:
                files = inputs.setdefault(line.split(": #deps")[0], set())
            elif line and ROOT in (file := (self.tree / line.strip()).resolve()).parents:
                files.add(file)
        return inputs

    def mutate(self, changed: dict[Path, str], scratch: Path) -> Path:
        """Returns a program in `scratch` that has these files' texts in place of the source's."""
        if unused := changed.keys() - self.sources.keys():
            raise CannotJudge(f"{min(unused)} is no part of {TARGET}")
        copy = scratch / "source"
        shutil.rmtree(scratch, ignore_errors=True)
        for file, text in (self.sources | changed).items():
            path = copy / file.relative_to(ROOT)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

        def in_copy(text: str) -> str:
            return re.sub(rf"{re.escape(str(ROOT))}(?![\w.-]|/build/)", lambda _: str(copy), text)

        stale = [name for name, files in self.inputs.items() if files & changed.keys()]
        objects = []
        for number, name in enumerate(stale):
            *flags, source = self.compiles[name]
            unit = scratch / f"unit-{number}.cpp"
            # A unity file is a list of includes, and lies in the build tree.
            is_unity = self.tree in Path(source).parents
            unit.write_text(
                in_copy(Path(source).read_text() if is_unity else f'#include "{source}"')
            )
            objects.append(f"{unit}.o")
            self._run([*map(in_copy, flags), *MUTANT_FLAGS, str(unit), "-o", objects[-1]])

        # The objects come before the archives, so the linker leaves the members that they replace.
        program = scratch / "weir"
        linker, *rest = (argument for argument in self.link if argument not in stale)
        self._run([linker, *objects, *rest, "-o", str(program)])
        return program

    def _run(self, command: list[str]) -> None:
        done = subprocess.run(command, cwd=self.tree, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise CannotJudge(f"it does not build:\n{done.stderr}")
