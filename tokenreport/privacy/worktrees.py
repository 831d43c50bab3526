"""Tell from its path alone that a folder is a git worktree, and of which repository.

The disk is never asked. Worktrees are soon deleted, and a session's report must be the same on every machine.
"""

import posixpath

from msgspec import Struct

from tokenreport.privacy.homes import home_of
from tokenreport.support.patterns import regex

# Below a home folder, where an agent keeps the worktrees of every repository: REPOSITORY/NAME, or ID/REPOSITORY.
_IN_A_STORE = regex(r"/(?:\.[\w-]+/worktrees|\.(?:[\w-]+-)?worktrees|worktrees|conductor/workspaces)/([^/]+)/([^/]+)")
_ID = regex(r"[0-9a-f]{4}|(?=.*\d)[0-9a-f-]{5,}")
# Inside the repository (shop/.agent/worktrees/1, shop/.worktrees/1), or beside it (shop.worktrees/1).
_AT_A_REPOSITORY = regex(r"(.*?[^/])(?:/\.[\w-]+/worktrees|/\.(?:work)?trees|(?:[.-]|__?)worktrees)/[^/]+")


class Worktree(Struct, frozen=True, kw_only=True):
    folder: str
    repository_name: str
    repository_folder: str = ""  # where the path shows it


def worktree_of(path: str) -> Worktree | None:
    """The worktree that a path with forward slashes lies in."""
    if "trees/" not in path and "workspaces/" not in path:
        return None
    home = home_of(path)
    home_folder = home.folder if home else "/root" if path.startswith("/root/") else ""
    if home_folder and (stored := _IN_A_STORE.match(path[len(home_folder) :])):
        first, second = stored.groups()
        return Worktree(folder=home_folder + stored[0], repository_name=second if _ID.fullmatch(first) else first)
    found = _AT_A_REPOSITORY.match(path)
    if not found or len(found[1]) <= len(home_folder) or posixpath.basename(found[1]).startswith("."):
        return None
    return Worktree(folder=found[0], repository_name=posixpath.basename(found[1]), repository_folder=found[1])
