# Rules of the protocol that span components or turns, from both sides of each.

- name: a_later_turn_cannot_move_an_index_call_out_of_its_template
  action: check
  turns:
    - |
      <a2ui>root = Column([list])
      list = List(_template($/rows, row))
      row = Card(number)
      number = Text(@index())</a2ui>
    - <a2ui>surface("main", update=true) number = Text(@index(1))</a2ui>
    - <a2ui>surface("main", update=true) list = List([row])</a2ui>
    - <a2ui>surface("main", update=true) root = Column([list, number])</a2ui>
  errors:
    - {code: bad_placement, turn: 2}
    - {code: bad_placement, turn: 3}

- name: a_later_turn_cannot_expand_a_tree_past_the_limit
  action: check
  turns:
    # 1 + 10 * (1 + 10 * (1 + 10 * (1 + 1))) nodes, and then 8 and 9 in place of the last 1.
    - |
      <a2ui>root = Row([a, a, a, a, a, a, a, a, a, a])
      a = Row([b, b, b, b, b, b, b, b, b, b])
      b = Row([c, c, c, c, c, c, c, c, c, c])
      c = Row([d])
      d = Divider()</a2ui>
    - <a2ui>surface("main", update=true) c = Row([d, d, d, d, d, d, d, d])</a2ui>
    - <a2ui>surface("main", update=true) c = Row([d, d, d, d, d, d, d, d, d])</a2ui>
    - <a2ui>surface("main", update=true) c = Row([d, d])</a2ui>
    - <a2ui>surface("main", update=true) d = Row([e, e, e, e]) e = Divider()</a2ui>
  errors:
    - {code: limit, turn: 2}
    - {code: limit, turn: 4}

- name: only_v0_8_updates_data_at_a_relative_path
  action: check
  turns:
    - - {beginRendering: {surfaceId: s, root: a}}
      - {surfaceUpdate: {surfaceId: s, components: [{id: a, component: {Divider: {}}}]}}
      - {dataModelUpdate: {surfaceId: s, path: user, contents: [{key: name, valueString: Ada}]}}

- name: keys_below_the_top_of_inline_data_are_only_data
  action: check
  turns:
    - - version: "1.0"
        createSurface:
          surfaceId: s
          catalogId: basic
          components: [{id: root, component: Divider}]
          dataModel: {team: {constructor: Ferrari, path: "~/notes"}, a/prototype: 1}

- name: a_uri_needs_a_scheme_but_no_escapes
  action: check
  response: |
    <a2ui>root = Row([a, b, c])
    a = Button(Text("a"), action=openUrl("https://example.com/größe?q=a|b"))
    b = Button(Text("b"), action=openUrl("tel:+15550100"))
    c = Button(Text("c"), action=openUrl("/help"))</a2ui>
  errors: [{code: bad_value, component: c}]

- name: blocks_around_one_with_no_open_tag_are_all_read
  action: check
  response: |
    First:
    ```
    surface("a")
    root = Text("</a2ui>", "huge")
    </a2ui>
    Second:
    ```
    surface("b")
    root = Text("b", "huge")
    ```
    <a2ui>surface("c") root = Text("c", "huge")</a2ui>
  errors: [{code: bad_value, surface: a}, {code: bad_value, surface: b}, {code: bad_value, surface: c}]
  warnings: [untagged, untagged]
