"""Which sources cannot be believed at the moment."""

from stalework.models import Project, Source


def held_sources(project: Project) -> list[Source]:
    """Those whose items are on hold. A repository that cannot be read holds all of its parts."""
    sources = list(project.sources.all())
    if any(each.is_failing and each.key == Source.Part.REPOSITORY for each in sources):
        return sources
    return [each for each in sources if each.is_failing]
