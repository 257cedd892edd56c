"""End-to-end tests: each .test file is a bash script of what a user would type."""

import os
from typing import Any

import lit.formats

# lit provides these two names when it runs this file.
config: Any = globals()["config"]
parameters: dict[str, str] = globals()["lit_config"].params

config.name = "tma-advise"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(parameters["build"], "tests", "lit")

search_path = [os.path.join(parameters["build"], "bin"), parameters["llvm"], "/usr/bin", "/bin"]
config.environment["PATH"] = os.pathsep.join(search_path)
config.substitutions.append(("%{root}", os.path.dirname(config.test_source_root)))
config.substitutions.append(("%{lib}", os.path.join(parameters["build"], "lib")))

# %{project} starts a test in an empty repository, so that its .tma is its own.
config.substitutions.append(("%{project}", "rm -rf %t && git init -q %t && cd %t"))
query = os.path.join(config.test_source_root, "advisor", "cli", "Inputs", "query.py")
config.substitutions.append(("%{query}", f"python3 {query}"))
config.environment["XDG_CACHE_HOME"] = os.path.join(config.test_exec_root, "cache")
