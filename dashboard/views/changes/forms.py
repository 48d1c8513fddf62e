import django_filters

from dashboard.views.lists import ProjectFilterSet
from stalework.models import Change


class ChangeFilter(ProjectFilterSet):
    search_fields = ("subject", "by", "reason")

    state = django_filters.ChoiceFilter(
        label="State",
        choices=[
            (state.value, state.label) for state in (Change.State.REFUSED, Change.State.PENDING)
        ],
        empty_label="Refused or pending",
    )
