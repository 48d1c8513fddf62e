from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard.templatetags.stalework import ago


@pytest.mark.parametrize(("ahead", "shown"), [(2, "data-ago>0s ago"), (90, "data-ahead>in 1m")])
def test_a_fresh_event_is_never_in_the_future(clock, ahead, shown):
    assert shown in ago(timezone.now() + timedelta(seconds=ahead))
