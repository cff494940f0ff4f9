# Express, Elemental and Atom beyond the official suites: the diagnostics that a verdict lists, and
# where they point.

# Express
- name: express_error_found_after_compiling
  action: check
  response: "Here.\n<a2ui>\nroot = Card(t)\nt = Text(\"é\", \"huge\")\n</a2ui>"
  errors: [{code: bad_value, line: 4, column: 15, component: t, subject: Text.variant}]
- name: express_every_error_and_no_cascading_error
  action: check
  response: "<a2ui>\nroot = Row([a, b, c])\na = Txt(d)\nb = Text(\"x\", colour=1)\nc = Text(upper(\"x\"))\nd = Divider()\n</a2ui>"
  errors: [{code: unknown_component, line: 3, column: 5}, {code: unknown_property, line: 4, column: 15}, {code: unknown_function, line: 5, column: 10}]
- name: express_dangling_child
  action: check
  response: "<a2ui>root = Row([Divider(), gone])</a2ui>"
  errors: [{code: dangling_child, column: 30}]
- name: express_error_inside_a_variable
  action: check
  response: "<a2ui>\nroot = ChoicePicker(options=all, value=[])\nall = [{label: \"a\", value: 1}]\n</a2ui>"
  errors: [{code: wrong_type, line: 3, column: 28}]
- name: express_unassigned_value
  action: check
  response: "<a2ui>title = \"x\" root = Text(titel)</a2ui>"
  errors: [{code: bad_value, column: 31, help: 'did you mean "title"?'}]
- {name: express_cycle, action: check, response: "<a2ui>a = [b] b = [a] root = Text(a)</a2ui>", errors: [cycle]}
- {name: express_unused_cycle, action: check, response: "<a2ui>a = b; b = a; root = Divider()</a2ui>", errors: [cycle]}
- {name: express_inline_id_is_a_variable, action: check, response: "<a2ui>root = Card(Divider()) root_child = 1</a2ui>", errors: [duplicate_id]}
- {name: express_checks_on_text, action: check, response: "<a2ui>root = Text($/a, ?required)</a2ui>", errors: [unknown_property]}
- {name: express_call_for_a_static_property, action: check, response: '<a2ui>root = Text("a", formatString("body"))</a2ui>', errors: [wrong_type]}
- {name: express_no_root_needs_its_surface, action: check, response: '<a2ui>t = Text("a")</a2ui>', errors: [unknown_surface]}
- name: express_update_of_an_existing_surface
  action: check
  turns: ['<a2ui>root = Card(t) t = Text("a")</a2ui>', '<a2ui>t = Text("b")</a2ui>']
- {name: express_truncated, action: check, response: '<a2ui>root = Text("a")', errors: [truncated]}
- {name: express_unclosed_string, action: check, response: "<a2ui>root = Text(\"a)\n</a2ui> Done.", errors: [{code: syntax, column: 19}]}
- {name: express_single_quotes, action: check, response: "<a2ui>root = Text('a')</a2ui>", errors: [{code: syntax, column: 19}]}
- {name: express_argument_too_many, action: check, response: '<a2ui>root = Divider(_, _, "x")</a2ui>', warnings: [repaired]}
- {name: express_has_no_v0_8, action: check, demand: v0.8, response: "<a2ui>root = Divider()</a2ui>", errors: [bad_version]}
- name: express_parser_compiles_a_truncated_block
  action: parse_response
  format: express
  input: "<a2ui>root = Divider()\nmore = Text(\"cu"
  expect: [{a2ui: [{version: "1.0", createSurface: {surfaceId: main, catalogId: "https://a2ui.org/specification/v1_0/catalogs/basic/catalog.json", components: [{id: root, component: Divider}]}}]}]
- name: express_in_v0_9
  action: compile
  format: express
  demand: v0.9
  input: "$/a = 1\nroot = Text($/a)"
  expect:
    - {version: v0.9, createSurface: {surfaceId: main, catalogId: "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json"}}
    - {version: v0.9, updateComponents: {surfaceId: main, components: [{id: root, component: Text, text: {path: /a}}]}}
    - {version: v0.9, updateDataModel: {surfaceId: main, path: /, value: {a: 1}}}
- name: express_cannot_create_a_surface_with_no_root
  action: decompile
  format: express
  messages: [{version: "1.0", createSurface: {surfaceId: s}}]
  expect_error: {kind: bad_value}

# Atom
- name: atom_error_found_after_compiling
  action: check
  response: "<a2ui>\n(Card\n  (Text \"a\" :variant \"huge\"))\n</a2ui>"
  errors: [{code: bad_value, line: 3, column: 22}]
- {name: atom_unknown_property, action: check, response: '<a2ui>(Text "a" :colour "red")</a2ui>', errors: [{code: unknown_property, column: 17}]}
- {name: atom_unknown_function, action: check, response: '<a2ui>(Text :text (upper "a"))</a2ui>', errors: [unknown_function]}
- {name: atom_checks_on_text, action: check, response: '<a2ui>(Text $/a :checks [(required)])</a2ui>', errors: [unknown_property]}
- {name: atom_repeated_id, action: check, response: '<a2ui>(Row (Divider :id "a") (Divider :id "a"))</a2ui>', errors: [{code: duplicate_id, column: 43}]}
- {name: atom_bracket_never_closed, action: check, response: '<a2ui>(Card (Text "a")</a2ui>', warnings: [repaired]}
- {name: atom_truncated, action: check, response: '<a2ui>(Card (Text "a")', errors: [truncated]}
- {name: atom_json_object, action: check, response: '<a2ui>(data $/a {"b": 1})</a2ui>', errors: [{code: syntax, column: 21}]}
- name: atom_generated_ids_avoid_existing_ones
  action: check
  turns: ['<a2ui>(Row (Card (Divider)) (Divider :id "x"))</a2ui>', '<a2ui>(updateComponents "main") (Card :id "x" (Card (Card (Divider))))</a2ui>']
- name: atom_text_children_checks_and_events
  action: compile
  format: atom
  input: '(Row "Hi" (TextField "Zip" $/zip :checks [(regex "^1" "Bad")]) (Button (Event "go" :n 1) "Go"))'
  expect:
    - version: "1.0"
      createSurface:
        surfaceId: main
        catalogId: https://a2ui.org/specification/v1_0/catalogs/basic/catalog.json
        dataModel: {}
        components:
          - {id: root, component: Row, children: [node_0, node_1, node_2]}
          - {id: node_0, component: Text, text: Hi}
          - {id: node_1, component: TextField, label: Zip, value: {"@path": /zip}, "@checks": [{condition: {"@call": regex, args: {value: {"@path": /zip}, pattern: ^1}}, message: Bad}]}
          - {id: node_2, component: Button, child: node_3, action: {event: {name: go, context: {n: 1}}}}
          - {id: node_3, component: Text, text: Go}

# Elemental
- name: elemental_error_found_after_compiling
  action: check
  response: "<a2ui><body>\n<ui-text id=\"root\" text=\"{upper(value: 'a')}\" colour=\"red\" />\n</body></a2ui>"
  errors: [{code: unknown_function, line: 2, column: 27}, {code: unknown_property, line: 2, column: 47}]
- {name: elemental_top_is_not_root, action: check, response: '<a2ui><body><ui-divider /></body></a2ui>', errors: [missing_root]}
- {name: elemental_checks_on_text, action: check, response: '<a2ui><body><ui-text id="root" text="a" checks="{[required()]}" /></body></a2ui>', errors: [unknown_property]}
- {name: elemental_button_needs_its_action, action: check, response: '<a2ui><body><ui-button id="root"><ui-divider /></ui-button></body></a2ui>', errors: [missing_property]}
- {name: elemental_bad_expression, action: check, response: '<a2ui><body><ui-text id="root" text="{f(}" /></body></a2ui>', errors: [{code: syntax, column: 41}]}
- {name: elemental_bad_script, action: check, response: "<a2ui><body><script>\n{\"a\": }</script><ui-divider id=\"root\" /></body></a2ui>", errors: [{code: syntax, line: 2, column: 7}]}
- {name: elemental_truncated, action: check, response: '<a2ui><body><ui-divider id="root" />', errors: [truncated]}
- name: elemental_html_conventions
  action: compile
  format: elemental
  input: |
    <BODY id=s><!-- <b> -->
      <script type="application/json">{"a": "</script>"}</script>
      <ui-row id="root" justify="space-between">
        <ui-text id="t" text="a &amp; b &rarr;" weight="2">
        <ui-text-field id="f" label='L' value="{$/a[0]}" required error-message="Needed" />
      </ui-row>
    </BODY>
  expect:
    - version: "1.0"
      createSurface:
        surfaceId: s
        catalogId: https://a2ui.org/specification/v1_0/catalogs/basic/catalog.json
        dataModel: {a: </script>}
        components:
          - {id: root, component: Row, justify: spaceBetween, children: [t, f]}
          - {id: t, component: Text, text: a & b →, weight: 2}
          - {id: f, component: TextField, label: L, value: {"@path": /a/0}, "@checks": [{condition: {"@call": required, args: {value: {"@path": /a/0}}}, message: Needed}]}

# Format detection
- name: formats_mixed_in_one_response
  action: check
  response: |
    <a2ui>surface("a") root = Divider()</a2ui> <a2ui>; note
    (surface "b") (Divider)</a2ui> <A2UI><body id="c"><ui-divider id="root"/></body></A2UI>
    <a2ui-json>[{"version": "1.0", "deleteSurface": {"surfaceId": "a"}}]</a2ui-json>
- {name: json_between_the_compact_tags, action: check, response: '<a2ui>[{"version": "1.0", "deleteSurface": {}}]</a2ui>', errors: [{code: missing_property, column: 44}]}
- {name: fence_with_no_tags, action: check, response: "Here:\n```a2ui\n(Text \"a\")\n```", warnings: [untagged]}
- {name: fence_around_tags, action: check, response: "```\n<a2ui>\nroot = Divider()\n</a2ui>\n```"}
- {name: fence_inside_tags, action: check, response: "<a2ui>\n```python\nroot = Divider()\n```\n</a2ui>"}
- {name: nothing_but_a_block, action: check, response: "t = Text(\"a\")\nroot = Card(t)"}
- {name: python_is_not_express, action: check, response: "```python\nroot = Tk()\n```", status: no_ui}
- {name: an_aside_is_not_atom, action: check, response: "(Note that nothing is shown.)", status: no_ui}
- {name: html_is_not_elemental, action: check, response: "```html\n<body><p>Hi</p></body>\n```", status: no_ui}

# Custom catalogs
- name: atom_keeps_a_list_of_one_beside_a_single_child
  action: check
  catalog:
    catalogId: shop
    protocolVersion: "1.0"
    components:
      Menu: {properties: {component: {const: Menu}, header: {$ref: "common_types.json#/$defs/ComponentId"}, goods: {$ref: "common_types.json#/$defs/ChildList"}}, required: [goods]}
      Leaf: {properties: {component: {const: Leaf}}}
  response: |
    <a2ui>(surface "a") (Menu :goods [(Leaf)])</a2ui>
    <a2ui>(surface "b") (Menu (:goods (Leaf)))</a2ui>
    <a2ui>(surface "c") (Menu :header (Leaf) (Leaf))</a2ui>
- name: own_catalog_in_each_format
  action: check
  catalog:
    catalogId: shop
    protocolVersion: "1.0"
    components:
      Shelf: {properties: {component: {const: Shelf}, goods: {$ref: "common_types.json#/$defs/ChildList"}}, required: [goods]}
      QRCode: {properties: {component: {const: QRCode}, size: {type: integer}, data: {type: string}}, required: [data]}
  response: |
    <a2ui>surface("a") root = Shelf([QRCode(2, "x")])</a2ui>
    <a2ui>(surface "b") (Shelf (QRCode 2 "x"))</a2ui>
    <a2ui><body id="c"><ui-shelf id="root"><ui-qr-code size="2" data="x" /></ui-shelf></body></a2ui>
