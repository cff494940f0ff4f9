# Functions and templates, beyond the official suites. The actions are those of `core/`.

- {name: number_rounds_halves_away_from_zero, action: evaluate_function, function: formatNumber, args: {value: -2.5, decimals: 0}, expect: "-3"}
- {name: number_has_up_to_three_decimals, action: evaluate_function, function: formatNumber, args: {value: 1234.56789}, expect: "1,234.568"}
- {name: number_from_a_text_field, action: evaluate_function, function: formatNumber, args: {value: " 1e3 "}, expect: "1,000"}
- {name: number_with_too_many_decimals, action: evaluate_function, function: formatNumber, args: {value: 1, decimals: 1000000000}, expectError: {category: ExpressionError}}
- {name: number_in_india, action: evaluate_function, locale: en-IN, function: formatNumber, args: {value: 12345678}, expect: "1,23,45,678"}
- {name: currency_below_zero, action: evaluate_function, function: formatCurrency, args: {value: -5, currency: usd}, expect: "-$5.00"}
- {name: currency_in_german, action: evaluate_function, locale: de, function: formatCurrency, args: {value: 1234.5, currency: EUR}, expect: "1.234,50\u00a0€"}
- {name: currency_with_no_symbol, action: evaluate_function, function: formatCurrency, args: {value: 1234, currency: CHF, decimals: 0, grouping: false}, expect: "CHF\u00a01234"}
- {name: plural_few_in_polish, action: evaluate_function, locale: pl, function: pluralize, args: {value: 22, one: plik, few: pliki, many: plików, other: pliku}, expect: pliki}
- {name: plural_falls_back_to_other, action: evaluate_function, locale: pl, function: pluralize, args: {value: 5, one: plik, other: pliku}, expect: pliku}
- {name: date_with_quoted_text, action: evaluate_function, function: formatDate, args: {value: "2026-01-16T14:30:00Z", format: "EEE 'at' h 'o''clock' a"}, expect: "Fri at 2 o'clock PM"}
- {name: date_at_midnight, action: evaluate_function, function: formatDate, args: {value: "2026-01-16", format: "hh:mm a"}, expect: "12:00 AM"}
- {name: date_in_french, action: evaluate_function, locale: fr, function: formatDate, args: {value: "2026-08-03", format: "EEEE d MMMM yyyy"}, expect: lundi 3 août 2026}
- {name: date_as_an_instant, action: evaluate_function, function: formatDate, args: {value: "2026-01-01T01:00:00+02:00", format: ISO}, expect: "2025-12-31T23:00:00.000Z"}
- {name: date_in_year_9999, action: evaluate_function, function: formatDate, args: {value: "9999-12-31", format: ISO}, expect: "9999-12-31T00:00:00.000Z"}
- {name: date_with_a_doubled_period, action: evaluate_function, function: formatDate, args: {value: "2026-01-16T14:30:00Z", format: "hh:mm aa"}, expect: "02:30 PM"}
- {name: date_with_an_unknown_field, action: evaluate_function, function: formatDate, args: {value: "2026-01-16", format: YYYY-MM-DD}, expectError: {category: ExpressionError}}
- {name: length_counts_as_a_browser_does, action: evaluate_function, function: length, args: {value: "😀", min: 2}, expect: true}
- {name: pattern_with_negative_lookahead, action: evaluate_function, function: regex, args: {value: admin1, pattern: '^(?!admin)\w+$'}, expect: false}
- {name: pattern_with_a_count, action: evaluate_function, function: regex, args: {value: "123456", pattern: '^\d{2,5}$'}, expect: false}
- {name: pattern_that_would_backtrack, action: evaluate_function, function: regex, args: {value: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, pattern: '^(a?){50}a{50}$'}, expectError: {category: ExpressionError}}
- {name: pattern_with_a_class_in_a_range, action: evaluate_function, function: regex, args: {value: a, pattern: '[\w-.]'}, expectError: {category: ExpressionError}}
- {name: url_with_a_hidden_scheme, action: evaluate_function, function: openUrl, args: {url: " Java\tScript:alert(1)"}, expectError: {category: ExpressionError}}
- {name: url_that_is_relative, action: evaluate_function, function: openUrl, args: {url: "/help?at=1:2"}, expect: null}
- {name: template_shows_a_list_as_json, action: evaluate_function, function: formatString, dataModel: {a/b: [1, x]}, args: {value: "${/a~1b}"}, expect: '[1,"x"]'}
- {name: template_rejects_a_prototype, action: evaluate_function, function: formatString, dataModel: {__proto__: 1}, args: {value: "${/__proto__}"}, expectError: {category: ExpressionError}}
- {name: template_with_a_brace_in_a_string, action: parse_expression_template, input: "$5 ${'}'}", expect: ["$5 }"]}
- {name: template_with_arithmetic, action: parse_expression_template, input: "${/a + 1}", expect_error: {category: ParseError}}

- name: index_belongs_to_the_innermost_template
  action: validate
  messages:
    - version: "1.0"
      createSurface:
        surfaceId: s
        catalogId: basic
        dataModel: {rows: [{cells: [a]}, {cells: [b, c]}]}
        components:
          - {id: root, component: Column, children: {componentId: row, path: /rows}}
          - {id: row, component: Row, children: {componentId: cell, path: cells}}
          - {id: cell, component: Text, text: {"@call": formatString, args: {value: "${@index(offset: 1)}${.}"}}}
  expect: {surfaces: {s: {components: {cell_0: {text: 1a}, cell_1: {text: 1b}, cell_2: {text: 2c}}}}}

- name: v0_8_templates_take_maps_and_json_in_strings
  action: validate
  messages:
    - surfaceUpdate:
        surfaceId: s
        components:
          - {id: top, component: {Row: {children: {explicitList: [map, list, both]}}}}
          - {id: map, weight: 2, component: {List: {children: {template: {componentId: a, dataBinding: /map}}}}}
          - {id: list, component: {List: {children: {template: {componentId: b, dataBinding: /list}}}}}
          - {id: a, component: {Text: {text: {path: "."}}}}
          - {id: b, component: {Text: {text: {path: /name}}}}
          - {id: both, component: {Text: {text: {path: /unset, literalString: first}}}}
    - dataModelUpdate:
        surfaceId: s
        contents:
          - {key: map, valueMap: [{key: x, valueString: one}, {key: y, valueString: two}]}
          - {key: list, valueString: '[{"name": "Ada"}]'}
    - beginRendering: {surfaceId: s, root: top}
  expect: {surfaces: {s: {components: {map: {weight: 2}, a_0: {text: one}, a_1: {text: two}, b_0: {text: Ada}, both: {text: first}}}}}
