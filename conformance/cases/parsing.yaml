# What is repaired, what is rejected, and where blocks begin and end.

- {name: text_only, action: check, response: "See [the docs] or {this}.", status: no_ui}
- {name: json_that_is_no_message, action: check, response: "```json\n{\"name\": 1}\n```", status: no_ui}
- {name: messages_in_a_fence_for_another_language, action: check, response: "```python\n{\"deleteSurface\": {\"surfaceId\": \"s\"}}\n```", warnings: [untagged]}
- {name: nothing_but_messages, action: check, response: "{\"deleteSurface\": {\"surfaceId\": \"s\"}}\n{\"deleteSurface\": {\"surfaceId\": \"t\"}}\n"}
- {name: a_fence_with_no_tags, action: check, response: "Done.\n```json\n[{\"deleteSurface\": {\"surfaceId\": \"s\"}}]\n```\n[sic]", warnings: [untagged]}
- {name: a_missing_open_tag, action: check, response: "[{\"deleteSurface\": {\"surfaceId\": \"s\"}}]</a2ui-json>", warnings: [untagged]}
- {name: untagged_and_truncated, action: check, response: "[{\"deleteSurface\": {\"surfaceId\": \"s", errors: [truncated]}
- {name: tags_in_any_case_with_attributes, action: check, response: '<A2UI-JSON v="1">[{"deleteSurface": {"surfaceId": "s"}}]</a2ui-Json >'}
- {name: a_close_tag_in_a_string, action: check, response: '<a2ui-json>[{"deleteSurface": {"surfaceId": "</a2ui-json>"}}]</a2ui-json>'}
- {name: a_trailing_comma, action: check, response: '<a2ui-json>[{"deleteSurface": {"surfaceId": "s",}}]</a2ui-json>', warnings: [{code: repaired, column: 48}]}
- {name: curly_quotes, action: check, response: '<a2ui-json>[{“deleteSurface”: {“surfaceId”: “a “b” c”}}]</a2ui-json>', warnings: [repaired]}
- {name: a_raw_tab, action: check, response: "<a2ui-json>[{\"deleteSurface\": {\"surfaceId\": \"a\tb\"}}]</a2ui-json>", warnings: [repaired]}
- {name: one_message_needs_no_list, action: check, response: '<a2ui-json>{"deleteSurface": {"surfaceId": "s"}}</a2ui-json>'}
- {name: no_list, action: check, response: '<a2ui-json>{"deleteSurface": {"surfaceId": "s"}} {"deleteSurface": {"surfaceId": "t"}}</a2ui-json>', warnings: [repaired]}
- {name: a_missing_comma, action: check, response: '<a2ui-json>[{"deleteSurface": {"surfaceId": "s"}} {}]</a2ui-json>', errors: [{code: syntax, column: 51}]}
- {name: a_missing_bracket_is_not_truncation, action: check, response: '<a2ui-json>[{"deleteSurface": {"surfaceId": "s"}}</a2ui-json>', errors: [syntax]}
- {name: a_missing_quote_is_not_truncation, action: check, response: '<a2ui-json>[{"deleteSurface": {"surfaceId": "s}}]</a2ui-json>', errors: [syntax]}
- {name: a_missing_close_tag, action: check, response: '<a2ui-json>[{"deleteSurface": {"surfaceId": "s"}}]', errors: [truncated]}
- {name: an_empty_block, action: check, response: '<a2ui-json> </a2ui-json>', errors: [syntax]}
- {name: the_last_of_repeated_keys_wins, action: check, response: '<a2ui-json>[{"deleteSurface": {"surfaceId": 1, "surfaceId": "s"}}]</a2ui-json>'}
- name: an_error_points_at_the_repeated_key_that_counts
  action: check
  response: '<a2ui-json>[{"deleteSurface": {"surfaceId": "s", "surface\u0049d": 1}}]</a2ui-json>'
  errors: [{code: wrong_type, column: 68}]
- name: what_a_browser_reads_is_no_repair
  action: check
  response: >
    <a2ui-json>[{"version": "1.0", "agentFunctionResponse":
    {"functionCallId": "\ud83d", "value": [123456789012345678901234567890]}}]</a2ui-json>
