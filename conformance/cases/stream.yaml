# What a stream emits. After each step the runner also compares the stream's state with a renderer
# that received those emissions.

- name: a_late_path_restores_the_root
  action: parse_chunk
  steps:
    - input: '<a2ui-json>[{"version": "1.0", "createSurface": {"surfaceId": "s", "dataModel": {"kept": 1}}},'
    - input: '{"version": "1.0", "updateDataModel": {"surfaceId": "s", "value": {"text": "He'
      expect: [{a2ui: [{version: "1.0", updateDataModel: {surfaceId: s, value: {text: He}}}]}]
    - input: 'y"}, "path": "/note"}}]</a2ui-json>'
      expect:
        - a2ui:
            - {version: "1.0", updateDataModel: {surfaceId: s, path: /, value: {kept: 1}}}
            - {version: "1.0", updateDataModel: {surfaceId: s, path: /note, value: {text: Hey}}}

- name: a_key_repeated_after_an_emission_takes_its_last_value
  action: parse_chunk
  steps:
    - input: '<a2ui-json>[{"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": "basic"}},'
    - input: '{"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": [{"id": "a", "component": "Text", "text": "x'
    - input: '", "id": "root"}]}}]</a2ui-json>'
      expect:
        - a2ui:
            - {version: v0.9, deleteSurface: {surfaceId: s}}
            - {version: v0.9, createSurface: {surfaceId: s, catalogId: basic}}
            - {version: v0.9, updateComponents: {surfaceId: s, components: [{id: root, component: Text, text: x}]}}

- name: an_id_repeated_across_batches_is_a_duplicate
  action: parse_chunk
  steps:
    - input: '<a2ui-json>[{"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": "basic"}},'
    - input: '{"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": [{"id": "root", "component": "Divider"},'
    - {input: '{"id": "root", "component": "Divider", "axis": "vertical"}', expect: []}
    - {input: ']}}]</a2ui-json>', expect_error: {kind: duplicate_id}}

- name: a_value_that_cannot_be_written_is_never_emitted
  action: parse_chunk
  steps:
    - input: '<a2ui-json>[{"version": "1.0", "createSurface": {"surfaceId": "s", "dataModel": {"n": 1}}},'
    - {input: '{"version": "1.0", "updateDataModel": {"surfaceId": "s", "path": "/n/x", "value": {"text": "a', expect: []}
    - {input: '"}}}]</a2ui-json>', expect_error: {kind: bad_path}}

- name: a_fence_around_the_tags_is_not_text
  action: parse_chunk
  expect_matches_single_shot: true
  steps:
    - {input: "Here:\n```json\n", expect: [{text: "Here:"}]}
    - input: "<a2ui-json>[{\"deleteSurface\": {\"surfaceId\": \"s\"}}]</a2ui-json>\n``"
    - {input: "`\nBye", expect: [{text: Bye}]}
