"""The costliest prompt's steps, why it was dear and what came of it."""

from tokenreport.render.story import BriefStory
from tokenreport.render.summary import Summary
from tokenreport.render.terminal.layout import Lines, columns, heading, indented, text, verbatim
from tokenreport.support.figures import plural


def story_lines(summary: Summary, brief: BriefStory | None) -> Lines:
    if brief is None:
        return
    yield from heading(f"{brief.title} of {brief.session}" if brief.session else brief.title)
    if (story := brief.story) is None:
        yield indented(text(brief.why_none, "dark"))
        return
    yield indented(text(f"{summary.amount_of(story.prompt)} {story.extent} {story.why}".rstrip()))
    rows = [
        (
            summary.amount_of(step.spent),
            plural(len(step.requests), "request"),
            step.time,
            f"{step.name} ({step.note})" if step.note else step.name,
        )
        for step in story.steps
    ]
    yield from verbatim(columns(rows, ">>><"))
    yield indented(text(story.outcome))
