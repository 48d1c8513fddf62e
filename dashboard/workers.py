from typing import Any

Q_CLUSTER: dict[str, Any] = {"name": "stalework", "orm": "default", "timeout": 1800, "retry": 6000}
