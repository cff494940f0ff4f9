# All diagnostics of a conversation: each one once, at its location, with no cascading errors.
# A turn that is a list is sent as JSON between tags.

- name: a_bad_enum_value_lists_the_choices
  action: check
  response: |
    Look:
    <a2ui-json>[{"version": "1.0", "createSurface": {"surfaceId": "s", "catalogId": "basic", "components": [
      {"id": "root", "component": "Text", "text": "é", "variant": "huge"}]}}]</a2ui-json>
  errors:
    - {code: bad_value, category: validation, message: Text.variant is "huge", help: "use one of: caption, body", turn: 0,
       line: 3, column: 63, path: /0/createSurface/components/0/variant, surface: s, component: root, subject: Text.variant}

- name: every_error_is_reported_and_an_invalid_child_is_not_dangling
  action: check
  response:
    - &create {version: v0.9, createSurface: {surfaceId: s, catalogId: basic}}
    - version: v0.9
      updateComponents:
        surfaceId: s
        components:
          - {id: root, component: Column, children: [a, b, c]}
          - {id: a, component: Txet, text: x}
          - {id: b, component: Text, text: 3}
          - {id: c, component: Text, text: {call: formatStrin, args: {value: x}}}
  errors:
    - {code: unknown_component, help: did you mean "Text"?}
    - {code: wrong_type, component: b}
    - {code: unknown_function, help: did you mean "formatString"?}

- name: the_children_of_an_unknown_component_are_not_orphans
  action: check
  response:
    - *create
    - {version: v0.9, updateComponents: {surfaceId: s, components: [{id: root, component: Grid, cells: [a]}, &a {id: a, component: Divider}]}}
  errors: [unknown_component]

- name: a_misspelt_reference_is_one_error
  action: check
  response:
    - *create
    - {version: v0.9, updateComponents: {surfaceId: s, components: [{id: root, component: Card, child: titel}, {id: title, component: Divider}]}}
  errors: [{code: dangling_child, help: did you mean "title"?}]

- name: only_the_top_of_a_detached_subtree_is_unreachable
  action: check
  response:
    - *create
    - {version: v0.9, updateComponents: {surfaceId: s, components: [&root {id: root, component: Divider}, {id: top, component: Card, child: a}, *a]}}
  errors: [{code: unreachable, component: top}]

- name: a_missing_root_is_not_also_unreachable
  action: check
  response: [*create, {version: v0.9, updateComponents: {surfaceId: s, components: [*a]}}]
  errors: [{code: missing_root, help: give "a" the id "root"}]

- name: a_component_without_an_id_is_not_also_missing
  action: check
  response:
    - *create
    - {version: v0.9, updateComponents: {surfaceId: s, components: [{id: root, component: Card, child: a}, {component: Divider}]}}
  errors: [missing_property]

- name: a_cycle_is_reported_once
  action: check
  response:
    - *create
    - version: v0.9
      updateComponents:
        surfaceId: s
        components: [{id: root, component: Card, child: a}, {id: a, component: Card, child: b}, {id: b, component: Card, child: a}]
  errors: [{code: cycle, component: b, message: 'component "a" contains itself: a → b → a'}]

- name: a_message_may_reverse_an_edge
  action: check
  turns:
    - [*create, {version: v0.9, updateComponents: {surfaceId: s, components: [{id: root, component: Card, child: a}, {id: a, component: Card, child: b}, {id: b, component: Divider}]}}]
    - [{version: v0.9, updateComponents: {surfaceId: s, components: [{id: b, component: Card, child: a}, *a, {id: root, component: Card, child: b}]}}]

- name: an_unknown_catalog_is_reported_once
  action: check
  response:
    - {version: v0.9, createSurface: {surfaceId: s, catalogId: mine}}
    - {version: v0.9, updateComponents: {surfaceId: s, components: [{id: root, component: Mine, slot: a}, {id: a, component: Mine}]}}
  errors: [{code: unknown_catalog, category: catalog}]

- name: a_block_that_cannot_be_read_causes_no_cascading_error_in_the_next
  action: check
  response: >
    <a2ui-json>[{"version": "v0.9" "createSurface": {}}]</a2ui-json>
    <a2ui-json>[{"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": [{"id": "a", "component": "Divider"}]}}]</a2ui-json>
  errors: [{code: syntax, line: 1, column: 32}]

- name: one_state_has_one_protocol_version
  action: check
  response: [*create, &draw {version: v0.9.1, updateComponents: {surfaceId: s, components: [*root]}}, {version: "1.0", deleteSurface: {surfaceId: t}}]
  errors: [{code: bad_version, path: /2/version}]

- name: a_required_version_rejects_the_others
  action: check
  demand: "1.0"
  response: [{version: v1.0, deleteSurface: {surfaceId: t}}]
  errors: [bad_version]

- name: mixin_key_with_and_without_prefix
  action: check
  response: [{version: "1.0", createSurface: {surfaceId: s, catalogId: basic, components: [{id: root, component: Divider, "@metadata": {}, metadata: {}}]}}]
  errors: [unknown_property]

- name: a_path_in_data_is_only_data
  action: check
  response: [*create, *draw, {version: v0.9, updateDataModel: {surfaceId: s, value: {path: "~/notes", call: home}}}]

- name: a_literal_list_is_not_bound_by_the_index_limit_but_a_path_is
  action: check
  response: [*create, *draw, {version: v0.9, updateDataModel: {surfaceId: s, path: /list/10001, value: 1}}]
  errors: [limit]

- name: v0_8_updates_wait_for_begin_rendering
  action: check
  response: [{surfaceUpdate: {surfaceId: s, components: [{id: r, component: {Divider: {}}}]}}]
  errors: [unknown_surface]

- name: v0_8_updates_are_checked_against_the_catalog_named_later
  action: check
  catalogs:
    - {catalogId: first, protocolVersion: "0.8", components: {Dot: {}}}
    - {catalogId: second, protocolVersion: "0.8", components: {Dash: {}}}
  response:
    - {surfaceUpdate: {surfaceId: s, components: [{id: r, component: {Dot: {}}}]}}
    - {beginRendering: {surfaceId: s, root: r, catalogId: second}}
  errors: [{code: unknown_component, component: r}]

# --- State across turns ---

- {name: auto_carries_state, action: check, turns: [[*create, *draw], [*draw]]}
- {name: auto_warns_of_a_surface_created_again, action: check, turns: [[*create, *draw], [*create, *draw]], warnings: [{code: recreated_surface, turn: 1}]}
- {name: auto_rejects_two_creations_in_one_turn, action: check, turns: [[*create, *draw, *create]], errors: [duplicate_surface]}
- {name: canvas_rejects_a_surface_created_again, action: check, state: canvas, turns: [[*create, *draw], [*create]], errors: [{code: duplicate_surface, turn: 1}]}
- {name: chat_starts_each_turn_empty, action: check, state: chat, turns: [[*create, *draw], [*create, *draw], [*draw]], errors: [{code: unknown_surface, turn: 2}]}
- {name: payload_assumes_an_updated_surface, action: check, state: payload, turns: [[{version: v0.9, updateComponents: {surfaceId: s, components: [*a]}}]]}
- {name: a_surface_may_be_filled_by_a_later_turn, action: check, turns: [[*create], [*draw]]}
- {name: a_surface_that_stays_empty_is_a_warning, action: check, turns: [[*create], "Anything else?"], warnings: [{code: empty_surface, turn: 0, surface: s}]}
- name: a_rejected_turn_is_rolled_back_and_causes_no_cascading_error
  action: check
  state: canvas
  turns: [[*create, {version: v0.9, updateComponents: {surfaceId: s, components: [{id: root, component: Nope}]}}], [*draw]]
  errors: [{code: unknown_component, turn: 0}]
- name: a_replaced_component_must_be_reachable
  action: check
  turns:
    - [*create, {version: v0.9, updateComponents: {surfaceId: s, components: [{id: root, component: Card, child: a}, *a]}}]
    - [*draw]
    - [{version: v0.9, updateComponents: {surfaceId: s, components: [*a]}}]
  errors: [{code: unreachable, turn: 2}]
- name: a_call_does_not_take_the_catalog_of_its_component
  action: check
  response: [{version: "1.0", createSurface: {surfaceId: s, components: [{id: root, component: Text, "@catalogId": basic, text: {"@call": formatString, args: {value: x}}}]}}]
  errors: [{code: unknown_catalog, path: /0/createSurface/components/0/text}]
- name: an_id_is_not_empty
  action: check
  response: [*create, {version: v0.9, updateComponents: {surfaceId: s, components: [{id: root, component: Card, child: ""}, {id: "", component: Divider}]}}]
  errors: [bad_value]
- name: v0_8_alternatives_exclude_each_other
  action: check
  response:
    - {surfaceUpdate: {surfaceId: s, components: [{id: root, component: {Row: {children: {}}}}]}}
    - {dataModelUpdate: {surfaceId: s, contents: [{key: a}, {key: b, valueString: x, valueNumber: 1}]}}
    - {beginRendering: {surfaceId: s, root: root}}
  errors: [missing_property, missing_property, bad_value]
- name: a_wrong_close_tag_is_not_truncation
  action: check
  response: '<a2ui-json>[{"version": "1.0", "createSurface": {"surfaceId": "s"}}]</a2ui> Done.'
  errors: [syntax]
- name: a_catalog_includes_others_through_its_any_definitions
  action: check
  catalog:
    catalogId: shop
    protocolVersion: v0.9
    components:
      Shelf: {properties: {component: {const: Shelf}, size: {$ref: "#/$defs/a%20size"}, tag: {$ref: "#tag"}}}
    $defs:
      a size: {type: integer}
      Tag: {$anchor: tag, type: string}
      anyComponent: {oneOf: [{$ref: "#/components/Shelf"}, {$ref: "#/components/Pruned"}, {$ref: "basic_catalog.json#/components/Text"}]}
      anyFunction: {$ref: "basic_catalog.json#/$defs/anyFunction"}
  response: |
    <a2ui-json>[{"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": "shop"}},
    {"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": [
      {"id": "root", "component": "Text", "text": {"call": "formatString", "args": {"value": "a"}}}]}},
    {"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": [{"id": "root", "component": "Divider"}]}},
    {"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": [{"id": "root", "component": "Shelf", "size": "x", "tag": 1}]}}]</a2ui-json>
  errors: [unknown_component, wrong_type, wrong_type]
