"""Pure verdicts: functions of facts, a policy and `now`. No Django, no I/O."""
