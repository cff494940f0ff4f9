description: Checks A2UI responses with a2ui-batch

# The `echo` provider returns its prompt, so this runs without a model. Replace both with your own.
providers: [echo]
prompts: ["{{response}}"]

tests:
  - description: a valid response with a button
    vars:
      response: '<a2ui>root = Button(Text("Book"), "primary", Event("book"))</a2ui>'
    assert:
      - type: javascript
        value: file://assertion.mjs
        config:
          assertions: { required_components: [Button], required_text: [Book] }

  - description: a misspelled component, which fails
    vars:
      response: '<a2ui>root = Txt("Hello")</a2ui>'
    assert:
      - type: javascript
        value: file://assertion.mjs
