"""Describe what a user of Claude Code can change."""

import re
from typing import Any

from tokenreport.session.controls import PLAIN_OR_PLUGINS, Controls, Option
from tokenreport.session.model_facts import ONE_HOUR
from tokenreport.support.patterns import regex

_COMPACTION_MARGIN = 33_000  # it compacts this far below the window that is set
_MARGIN_NOTE = f"It compacts {_COMPACTION_MARGIN:,} tokens below that."
_MODEL = r"claude-[a-z0-9-]+"
_BUILT_IN_SUBAGENTS = "general-purpose|Explore|Plan|Bash|claude|fork|claude-code-guide|statusline-setup"


def _deny(name: str) -> dict[str, Any]:
    return {"permissions": {"deny": [name]}}


def _server_off(server: str) -> dict[str, Any]:
    """Denying the server removes its instructions too, but needs a name that connectors and plugins spell otherwise."""
    if server.startswith(("claude_ai_", "plugin_")):
        return _deny(f"mcp__{server}")
    return {"deniedMcpServers": [{"serverName": server}], **_deny(f"mcp__{server}")}


def _cap_variable(tokens: int) -> dict[str, Any]:
    return {"env": {"BASH_MAX_OUTPUT_LENGTH": str(4 * tokens)}}


def _effort(level: str, model: str) -> dict[str, Any]:
    """In the home folder's file, current releases obey only a model's own entry. Earlier ones know only the other."""
    if not re.fullmatch(_MODEL, model):
        return {"effortLevel": level}
    return {"effortLevel": level, "modelSettings": {model: {"effortLevel": level}}}


def _lifetime_variable(seconds: int) -> dict[str, Any]:
    return {"env": {"ENABLE_PROMPT_CACHING_1H" if seconds == ONE_HOUR else "FORCE_PROMPT_CACHING_5M": "1"}}


CONTROLS = Controls(
    instruction_file="CLAUDE.md",
    home_instruction_file="~/.claude/CLAUDE.md",
    compact_command="/compact",
    new_session_command="/clear",
    context_command="/context",
    approvals_command="/permissions",
    plugins_command="/plugin",
    plugin_names=(regex(r"plugin[_:]([^_:]+)[_:]"), regex(r"([\w-]+):")),
    how_to_wait="Run slow commands in the foreground with a long `timeout`, or wait for the notice that they have "
    "finished, and do not check on them in between.",
    how_to_cache="Unset `DISABLE_PROMPT_CACHING`, and check that your gateway passes `cache_control` on.",
    how_to_defer_tools="Set `ENABLE_TOOL_SEARCH=true`, so that a tool is loaded only when it is needed.",
    optional_tools=(
        ("Artifact",),
        ("CronCreate", "CronDelete", "CronList", "ScheduleWakeup"),
        ("DesignSync",),
        ("EnterWorktree", "ExitWorktree"),
        ("NotebookEdit", "NotebookRead"),
        ("PushNotification",),
        ("RemoteTrigger",),
        ("ShareOnboardingGuide",),
        ("TeamCreate", "TeamDelete"),
        ("Workflow",),
    ),
    settings_file=".claude/settings.local.json",
    home_settings_file="~/.claude/settings.json",
    output_cap=(
        # Longer output is saved to a file, and only a preview is sent, so the cap can be generous.
        Option(name="bashOutputMaxChars", write=lambda tokens: {"bashOutputMaxChars": 6 * tokens}, since=(2, 1, 261)),
        Option(name="BASH_MAX_OUTPUT_LENGTH", write=_cap_variable, since=(2, 1, 2), until=(2, 1, 88)),
        Option(name="BASH_MAX_OUTPUT_LENGTH", write=_cap_variable, until=(2, 1, 2), discards=True),
    ),
    server_off=(Option(name="permissions.deny", write=_server_off),),
    tool_off=(Option(name="permissions.deny", write=_deny),),
    skill_off=(
        # This hides a skill from the model, and leaves its slash command. It has no effect on a plugin's `name:skill`.
        Option(
            name="skillOverrides",
            write=lambda skill: {"skillOverrides": {skill: "user-invocable-only"}},
            since=(2, 1, 129),
        ),
    ),
    subagent_off=(
        Option(
            name="permissions.deny",
            write=lambda kind: _deny(f"Agent({kind})"),
            since=(2, 1, 68),
            names=f"(?!(?:{_BUILT_IN_SUBAGENTS})$){PLAIN_OR_PLUGINS}",
        ),
    ),
    context_limit=(
        Option(
            name="autoCompactWindow",
            write=lambda tokens: {"autoCompactWindow": tokens + _COMPACTION_MARGIN},
            since=(2, 1, 221),
            note=_MARGIN_NOTE,
        ),
        Option(
            name="env",
            write=lambda tokens: {"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": str(tokens + _COMPACTION_MARGIN)}},
            since=(2, 1, 87),
            note=_MARGIN_NOTE,
        ),
    ),
    model=(Option(name="model", write=lambda model: {"model": model}, names=_MODEL),),
    effort=(Option(name="effortLevel", write=_effort, since=(2, 1, 68)),),
    cache_lifetime=(
        Option(
            name="promptCacheTtl",
            write=lambda seconds: {"promptCacheTtl": "1h" if seconds == ONE_HOUR else "5m"},
            since=(2, 1, 243),
        ),
        Option(name="env", write=_lifetime_variable, since=(2, 1, 108)),
    ),
)
