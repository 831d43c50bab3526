"""Paths and URLs, reduced to what is safe to show."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from tokenreport.privacy.homes import Home, home_of, home_shown_by, is_above_homes, is_project
from tokenreport.privacy.masking import Masker
from tokenreport.privacy.worktrees import worktree_of
from tokenreport.support.patterns import regex

OUTSIDE = "<outside>"
PRIVATE_HOST = "<private host>"

_LONGEST_PATH = 1000
_ABSOLUTE = regex(r"/|[A-Za-z]:|~|\$|%|[a-z]+:")
_SETTINGS_FOLDER = regex(r"|/\.config/[a-z]+|/\.[a-z]+(?:/agent)?")
_EXTENSION = regex(r"(?<=[^/])\.[A-Za-z0-9]{1,5}$")
_LEADS_INTO_A_HOME = regex(r"(?:home\d*|Users)/[^/]+/")
_LOOKS_LIKE_HOME = regex(r"(?:^|/)(?:home\d*|Users)/|-(?:home|Users)-")
_HOST = regex(r"(?:https?|wss?|ftp)://(?:[^/?#\\\s]*@)?([a-z0-9._-]+|\[[0-9a-f:]+\])(?::\d+)?(?:[/?#]|$)")
_PUBLIC_HOST = regex(r"(?:[a-z0-9-]+\.)+[a-z]{2,}")
_PRIVATE_PARTS = frozenset(
    "local localhost localdomain internal intranet intra corp lan home private test svc cluster arpa nip sslip ts "
    "ngrok ngrok-free trycloudflare".split()
)
# Agents name a project's folder after its whole path, with dashes. Nothing shows where the user's name ends in that.
_FLATTENED_PATH = regex(r"-|[A-Za-z]--")


def project_name(folder: str) -> str:
    """The name that a session started in this folder has as its project: none for a home folder or `/`."""
    project = Project(folder)
    return Masker(project.user_names)(project.name)


def main_folder(folder: str) -> str:
    """The folder of the repository that this one is a worktree of, where its path shows that, or else itself."""
    folder = _normal(folder)
    worktree = worktree_of(folder)
    return worktree.repository_folder if worktree and worktree.repository_folder else folder


class Project:
    """The first working directory, and its repository's other worktrees.

    Paths may be POSIX or Windows ones, wherever the report is made.
    """

    def __init__(self, root: str, paths: Iterable[str] = (), *, has_branch: bool = False) -> None:
        """`paths` are others that the session names, which may show whose home folders there are."""
        self._root = _normal(root) if root else ""
        worktree = worktree_of(self._root)
        self._repository = worktree.repository_folder if worktree else self._root
        folder = self._repository or self._root
        name = worktree.repository_name if worktree else posixpath.basename(folder)
        homes = self._homes(list(map(_normal, paths)), name, has_branch=has_branch)
        self.user_names = {user for home in homes for user in home.names}
        # Under a home folder or a file system's root, any path could be personal.
        is_too_wide = is_above_homes(folder) or any(home.folder == folder for home in homes)
        self.name = "" if is_too_wide else name
        self._tops = [] if is_too_wide else [worktree.folder, folder] if worktree else [folder]
        self._has_a_home = home_of(self._root) is not None

    def add_worktree(self, path: str, *folders: str) -> None:
        """Take in a worktree that a command made, if it ran in this project."""
        top = self._resolved(path, folders)
        home = home_of(top)
        is_too_wide = is_above_homes(top) or (home is not None and home.folder == top) or _holds(top, self._root)
        if self._tops and not is_too_wide and "$" not in top and self._inside(self._resolved(".", folders)):
            self._tops.insert(0, top)

    def relative(self, path: str, *folders: str) -> str:
        """The path from the project's root. `folders` are its working directories, outermost first."""
        full = self._resolved(path, folders)
        inside = self._inside(full)
        if inside and "$" not in inside.partition("/")[0] and "\n" not in inside:
            return inside
        home = home_of(full)
        extension = _EXTENSION.search(full, len(home.folder) if home else 0)  # a user name may hold a dot
        return f"{OUTSIDE}/*{extension[0] if extension else ''}"

    def locate(self, path: str) -> str:
        """Place a file whose own name is public. Unlike in `relative`, it keeps that name outside the project."""
        inside = self.relative(path)
        if not inside.startswith(OUTSIDE):
            return inside
        folder, name = posixpath.split(self._resolved(path, ()))
        home = home_of(folder)
        below_home = folder[len(home.folder) :] if home else re.sub("^(?:~|/root)", "", folder, count=1)
        if (home or below_home != folder) and _SETTINGS_FOLDER.fullmatch(below_home):
            return f"~{below_home}/{name}"
        if self._root and _holds(folder, self._root):
            return "../" * self._root[len(folder) :].count("/") + name
        return f"{OUTSIDE}/{name}"

    def _homes(self, paths: list[str], project: str, *, has_branch: bool) -> set[Home]:
        outside = (path for path in paths if not (self._root and _holds(self._root, path)))
        by_place = {home_of(self._root), *(home_of(posixpath.dirname(path)) for path in outside)}
        by_content = set(filter(None, map(home_shown_by, paths)))
        # The project's own folder, or a copy of it, would take the project's name away.
        namesakes = {home for home in by_content if project in home.names}
        if namesakes:
            named = [posixpath.normpath(posixpath.join(self._root, path)) for path in paths]
            if is_project(self._root, named, has_branch=has_branch):
                by_content -= namesakes
        return {home for home in by_place | by_content if home}

    def _resolved(self, path: str, folders: tuple[str, ...]) -> str:
        full = self._root
        for part in map(_slashed, (*folders, path)):
            is_whole = _ABSOLUTE.match(part) or (self._root and _holds(self._root, part))
            full = part if is_whole else posixpath.join(full, part)
        return posixpath.normpath(full)

    def _inside(self, full: str) -> str:
        """The path from the top of the worktree that holds it, or nothing."""
        if not self._root:
            return "" if _ABSOLUTE.match(full) or full.startswith("..") or _LOOKS_LIKE_HOME.search(full) else full
        tops = self._tops
        worktree = worktree_of(full)
        if tops and worktree and worktree.repository_name == self.name:
            is_a_namesake = self._repository and worktree.repository_folder not in ("", self._repository)
            tops = tops if is_a_namesake else [worktree.folder]
        for top in tops:
            if _holds(top, full):
                inside = full[len(top) + 1 :] or "."
                return "" if _LEADS_INTO_A_HOME.match(inside) and not self._has_a_home else inside
        return ""


def _slashed(path: str) -> str:
    path = path[:_LONGEST_PATH].replace("\\", "/").removeprefix("file://").removeprefix("//?/")
    return path[1:] if path[2:3] == ":" and path[0] == "/" else path  # a URL puts a slash before the drive


def _normal(path: str) -> str:
    return posixpath.normpath(_slashed(path))


def _holds(folder: str, path: str) -> bool:
    start, prefix = (path + "/")[: len(folder) + 1], folder + "/"
    return start == prefix or (prefix[1:2] == ":" and start.lower() == prefix.lower())


def host_of(url: str) -> str:
    """Nothing, if this is no URL: text such as `report.pdf` or `kim.lee` only looks like a host."""
    found = _HOST.match(url[:_LONGEST_PATH].strip().lower())
    if not found:
        return ""
    is_public = _PUBLIC_HOST.fullmatch(found[1]) and _PRIVATE_PARTS.isdisjoint(found[1].split("."))
    return found[1] if is_public else PRIVATE_HOST


def shown_parts(path: Path, project: str) -> list[str]:
    """The whole path is masked, since a folder's name alone does not show that it is someone's home."""
    masked = Masker()(Path(os.path.abspath(path)).as_posix())  # noqa: PTH100 (a link keeps its own name)
    return [project or "project" if _FLATTENED_PATH.match(part) else part for part in masked.split("/")[1:]]
