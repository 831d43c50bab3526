"""Where home folders lie in paths, on any system. A home folder's name is a person's name."""

import re
from collections.abc import Collection

from msgspec import Struct

from tokenreport.support.patterns import regex

_SEPARATOR = r"(?:/|\\{1,2}+)"  # text may hold a Windows path as JSON writes it
_SEGMENT = r"[^/\\\s\"'`<>]{1,64}"
_PARENT = r"(?i:homes?|home[-_]?(?:\d+|dirs?|[a-z])|[a-z]{1,8}[-_]?home\d*|users\d*|people|documents and settings)"
_CLUSTER_PARENT = r"(?:u\d*|user|scratch\d*|afs/[\w.-]+/(?:u\w*|work))"  # only at the top of the file system
# Between the parent and the name may stand a domain, an initial, a number or a group of people.
_GROUP = (
    r"(?:(?!USER\b)[A-Z][A-Z0-9_.-]+|[a-z]|\d+|[a-z]\d{2}|[\w.-]+\.(?:com|org|net|edu|gov|local|lan|corp|internal|uk)"
    r"|local|ad|corp|ldap|domain|users?(?=[/\\][^/\\]+[/\\]\.)|users|home|students?|staff|faculty|grads?|guests)"
)
_LEADING_FOLDERS = rf"(?:[A-Za-z]:)?{_SEPARATOR}{{1,4}}+(?:{_SEGMENT}{_SEPARATOR}){{0,5}}?"
_TO_PARENT = rf"(?:{_LEADING_FOLDERS}{_PARENT}|/{_CLUSTER_PARENT})"
_GROUPS = rf"(?:{_GROUP}{_SEPARATOR}){{0,3}}"

# In running text: its first group is what comes before the names. Some programs write a path with dashes.
HOME_IN_TEXT = regex(rf"(?<![\w./\\])({_TO_PARENT}{_SEPARATOR}|-(?:home\d*|Users)-){_GROUPS}{_SEGMENT}")
_HOME = regex(rf"{_TO_PARENT}/({_GROUPS}[^/]+)")
# What a home folder holds. It shows a home in a place that no pattern foresees, though a project may hold it too.
# An agent's store has a folder for each project, which is named after that project's whole path.
_AGENT_STORE = r"\.\w+/projects/(?:[-*$]|[A-Za-z]--|[^/]*-\1(?![^-/]))"
_HOME_BY_CONTENT = regex(
    r"(?:[A-Za-z]:)?/(?:[^/]+/)+?([^/]+)"
    rf"(?=/(?:\.ssh/|\.local/(?:share|bin|state)/|AppData/(?i:Local|Roaming|\*)|{_AGENT_STORE}))"
)
_SELDOM_IN_A_PROJECT = regex(r"\.ssh/(?:config|known_hosts|authorized_keys|id_|\*)|\.\w+/projects/(?:[-*$]|.*-)")
_SELDOM_IN_A_HOME = regex(
    r"(?:\.git|\.github|tests)/|README|Makefile|Dockerfile|Gemfile|CMakeLists\.txt"
    r"|pyproject\.toml|package\.json|Cargo\.toml|go\.mod|pom\.xml|build\.gradle|src/[^/]+\.\w+$"
)


class Home(Struct, frozen=True, kw_only=True):
    folder: str
    names: tuple[str, ...]  # its owner's, last; in doubt, those of the folders above it too


def home_of(path: str) -> Home | None:
    """The home folder that an absolute path with forward slashes lies in."""
    found = _HOME.match(path)
    return Home(folder=found[0], names=tuple(found[1].split("/"))) if found else None


def home_shown_by(path: str) -> Home | None:
    """The home folder that a path such as `/srv/kim/.ssh/config` gives away."""
    found = _HOME_BY_CONTENT.match(path) if "/." in path or "AppData" in path else None
    return Home(folder=found[0], names=(found[1],)) if found else None


def is_project(folder: str, paths: Collection[str], *, has_branch: bool) -> bool:
    """Whether a session shows that a folder is a project, even if it holds something that homes hold.

    A wrong yes shows a person's name. So doubt means no: `/home/physics/kim` looks just like `/home/kim/shop`.
    """
    own = _below(folder, paths)
    signs = has_branch + any(_SELDOM_IN_A_HOME.match(path) for path in own)
    home = home_of(folder)
    if home is None or home.folder == folder:
        return signs == 2
    may_be_a_group = (
        folder.rpartition("/")[0] == home.folder
        and "/Users/" not in home.folder  # macOS and Windows do not group their homes
        and not any(path.startswith(".") for path in _below(home.folder, paths))
    )
    return bool(signs) or not (may_be_a_group and any(_SELDOM_IN_A_PROJECT.match(path) for path in own))


def _below(folder: str, paths: Collection[str]) -> list[str]:
    return [path[len(folder) + 1 :] for path in paths if path.startswith(f"{folder}/")]


def is_above_homes(folder: str) -> bool:
    """Whether this is the top of a disk, or the folder that holds everyone's homes."""
    top = r"/*|(?:[A-Za-z]:|/mnt/[a-z]|/cygdrive/[a-z]|/[a-z]|/+wsl[^/]*/[^/]+)/?|(?:/+wsl[^/]*/[^/]+|/var)?/root"
    return re.fullmatch(
        rf"{top}|(?:[A-Za-z]:)?(?:/+[^/]+){{0,2}}/+(?:homes?\d*|[Uu]sers)", folder
    ) is not None and not (home_of(folder))
