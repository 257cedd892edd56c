"""Debian's source packages, fetched without changing the machine's own APT set-up."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def install(*packages: str) -> None:
    subprocess.run([ROOT / "scripts/install-packages", *packages], check=True)


def source_entries() -> str:
    """A deb-src line for the mirror from which this machine's release is installed."""
    query = ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main"]
    filters = ["Origin: Debian", "Component: main", "Identifier: Packages"]
    lines = subprocess.check_output(query + filters, text=True).splitlines()
    if not lines:
        raise SystemExit("APT knows no Debian mirror; run `apt-get update` first.")
    keyring = "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    return "".join(line.replace("deb-src", keyring, 1) + "\n" for line in sorted(set(lines)))


def unpack_source(package: str, scratch: Path) -> Path:
    """The package's patched source tree, which is kept for the next time."""
    tree, state = scratch / package, scratch / "apt"
    if tree.exists():
        return tree
    install("dpkg-dev")
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    (state / "sources.list").write_text(source_entries())
    apt_get = [
        "apt-get",
        "-qq",
        f"-oDir::Etc::SourceList={state}/sources.list",
        "-oDir::Etc::SourceParts=-",
        f"-oDir::State::Lists={state}/lists",
        f"-oDir::Cache={state}",
    ]
    subprocess.run([*apt_get, "update"], check=True)
    subprocess.run([*apt_get, "source", "--download-only", package], cwd=state, check=True)
    description = max(state.glob(f"{package}_*.dsc"))
    subprocess.run(["dpkg-source", "--no-copy", "-q", "-x", description, tree], check=True)
    return tree
