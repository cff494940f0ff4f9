# Responses of any size, in the shapes that make a naive stream quadratic. The property tests
# count the library's work on `json_cases`, and `scripts/check_scaling.py` counts the program's
# instructions and memory on all of them.
#
# A payload is a list of segments. A segment is text, or `repeat`, which occurs `size` times with
# `separator` between. `{NAME}` is one of the fragments, or:
#   {i}        the index of the repetition
#   {id}       10000 plus that index, so that every repetition has the same length
#   {next_id}  one more than {id}
#   {end_id}   10000 plus `size`
#   {turn}     the boundary between two turns
#
# `max_size` keeps a tree within the limit on nodes. `min_size` keeps every size of a case beyond the
# limit on depth, as an error costs a constant factor more.

fragments:
  create: '{"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json"}}'
  components: '{"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": ['
  data: '{"version": "v0.9", "updateDataModel": {"surfaceId": "s", '
  item: '{"id": "item_{id}", "component": "Text", "text": "a few words, café 東京"}'
  root_column: '{"id": "root", "component": "Column", "children": ['
  root_text: '{"id": "root", "component": "Text", "text": "'

json_cases:
  - name: wide
    max_size: &max_tree_size 9900
    payload:
      - '<a2ui-json>[{create}, {components}{root_column}'
      - &child_ids {repeat: '"item_{id}"', separator: ", "}
      - ']}, '
      - &items {repeat: '{item}', separator: ", "}
      - ']}}]</a2ui-json>'
  - name: many messages
    max_size: *max_tree_size
    payload:
      - '<a2ui-json>[{create}, {components}{root_column}'
      - *child_ids
      - ']}]}}'
      - repeat: ', {components}{item}]}}'
      - ']</a2ui-json>'
  - name: data model
    payload:
      - '<a2ui-json>[{create}, {components}{root_text}list"}]}}, {data}"path": "/items", "value": ['
      - {repeat: '{"name": "row", "text": "some words to heal", "price": {id}}', separator: ", "}
      - ']}}]</a2ui-json>'
  - name: long healed string
    payload:
      - '<a2ui-json>[{create}, {components}{root_text}'
      - repeat: 'wörd \"quoted\" '
      - '"}]}}]</a2ui-json>'
  - name: healed root of many children
    max_size: *max_tree_size
    payload:
      - '<a2ui-json>[{create}, {components}'
      - *items
      - ']}}, {components}{root_column}'
      - *child_ids
      - ']}]}}]</a2ui-json>'
  - name: string before its type
    payload:
      - '<a2ui-json>[{create}, {components}{"id": "root", "text": "'
      - repeat: 'word '
      - '", "component": "Text"}]}}]</a2ui-json>'
  - name: chain sent leaf first
    min_size: 52
    is_invalid: true
    payload:
      - '<a2ui-json>[{create}, {components}{"id": "n10000", "component": "Text", "text": "leaf"}]}}'
      - repeat: ', {components}{"id": "n{next_id}", "component": "Card", "child": "n{id}"}]}}'
      - ', {components}{"id": "root", "component": "Card", "child": "n{end_id}"}]}}]</a2ui-json>'
  - name: string full of tags
    payload:
      - '<a2ui-json>[{create}, {components}{root_text}'
      - repeat: '</a2ui-json <'
      - '"}]}}]</a2ui-json>'
  - name: block full of tags
    is_invalid: true
    payload: ['<a2ui-json>', repeat: '<<</a2ui-js', '</a2ui-json>']
  - name: text full of tags
    payload: [repeat: '<a2ui-json <<', '<a2ui-json>[{create}]</a2ui-json>']
  - name: spaces
    payload:
      - a
      - &spaces {repeat: '        '}
      - <a2ui-json>
      - *spaces
      - '[{create}'
      - *spaces
      - ']</a2ui-json>'
      - *spaces
      - b
  - name: backticks
    payload:
      - 'a '
      - &backticks {repeat: '````````'}
      - <a2ui-json>
      - *backticks
      - '[{create}]'
      - *backticks
      - </a2ui-json>
      - *backticks
  - name: many blocks
    payload:
      - '<a2ui-json>[{create}]</a2ui-json>'
      - repeat: 'and <a2ui-json>[{components}{root_text}again"}]}}]</a2ui-json>'
  - name: canvas conversation
    max_size: *max_tree_size
    payload:
      - '<a2ui-json>[{create}, {components}{root_column}'
      - *child_ids
      - ']}, '
      - *items
      - ']}}]</a2ui-json>'
      - repeat: '{turn}<a2ui-json>[{components}{item}]}}, {data}"path": "/k{id}", "value": 1}}]</a2ui-json>'
  - name: sparse paths
    is_invalid: true
    payload:
      - '<a2ui-json>[{create}'
      - repeat: ', {data}"path": "/k{id}/9999/9999", "value": 1}}'
      - ']</a2ui-json>'

compact_cases:
  - name: Express, many statements
    max_size: *max_tree_size
    payload:
      - '<a2ui>root = Column(['
      - {repeat: 'item_{id}', separator: ", "}
      - "])\n"
      - repeat: "item_{id} = Text(\"a few words\")\n"
      - </a2ui>
  - name: Express, long string
    payload: ['<a2ui>root = Text("', repeat: 'word ', '")</a2ui>']
  - name: Elemental, wide
    max_size: *max_tree_size
    payload:
      - '<a2ui><body><ui-column id="root">'
      - repeat: '<ui-text text="a few words"/>'
      - </ui-column></body></a2ui>
  - name: Atom, wide
    max_size: *max_tree_size
    payload: ['<a2ui>(Column', repeat: ' (Text "a few words")', ')</a2ui>']
