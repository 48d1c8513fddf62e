from tests.support.receiver import receiver  # noqa: F401
from tests.support.smtp import smtp  # noqa: F401
