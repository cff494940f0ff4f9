"""Tests that the installed Python package loads, and judges a valid and an invalid response."""

import a2ui_batch

VALID_RESPONSE = '<a2ui>root = Text("Hello")</a2ui>'
INVALID_RESPONSE = '<a2ui>root = Txt("Hello")</a2ui>'

verdicts = a2ui_batch.check_many([VALID_RESPONSE, INVALID_RESPONSE] * 500)
statuses = [verdict.status for verdict in verdicts]
assert statuses == ["valid", "invalid"] * 500, statuses[:2]
