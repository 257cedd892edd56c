"""The programs, each with one input to train on and another to be measured on."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench import debian

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Program:
    package: str
    # Shell commands, run once in the source tree.
    prepare: str
    # Patterns within the source tree.
    sources: str
    flags: str
    # Shell words, expanded in the source tree.
    training: str
    measured: str
    is_cxx: bool = False


PROGRAMS = {
    "lua": Program(
        "lua5.4",
        "echo '#define DEB_HOST_MULTIARCH \"\"' > src/lua5.4-deb-multiarch.h; rm src/luac.c",
        "src/*.c",
        "-DLUA_USE_POSIX",
        f"'{HERE}/workload.lua' 200 0",
        f"'{HERE}/workload.lua' 6 3",
    ),
    "sqlite": Program(
        "sqlite3",
        "./configure --disable-tcl; make sqlite3.c",
        "sqlite3.c test/speedtest1.c",
        "-I. -DSQLITE_THREADSAFE=0",
        "--memdb --size 200",
        "--memdb --size 10 --notnull --primarykey --pagesize 2048",
    ),
    "cppcheck": Program(
        "cppcheck",
        "",
        "cli/*.cpp lib/*.cpp externals/*/*.cpp",
        "-std=c++11 -DNDEBUG -DFILESDIR=\".\" -Ilib -Iexternals/picojson -Iexternals/simplecpp"
        " -Iexternals/tinyxml2",
        "-q --enable=all -DLLONG_MAX=1 ../lua5.4/src/l[a-p]*.c",
        "-q --enable=all -DNDEBUG ../sqlite3/src/walker.c",
        is_cxx=True,
    ),
}


def prepare(program: Program, scratch: Path) -> Path:
    tree = debian.unpack_source(program.package, scratch)
    done = tree / ".prepared"
    if not done.exists():
        command = ["sh", "-ec", program.prepare]
        subprocess.run(command, cwd=tree, stdout=subprocess.DEVNULL, check=True)
        done.touch()
    return tree


def expand(words: str, tree: Path) -> list[str]:
    command = ["sh", "-c", f"printf '%s\\n' {words}"]
    return subprocess.check_output(command, cwd=tree, text=True).splitlines()
