//! Diagnostics of Express, Elemental and Atom.

use super::case::Case;
use a2ui_batch::Code::{self, *};

/// Returns the case whose response is one block of `content`.
fn build_case(name: &'static str, code: Code, content: &str) -> Case {
    Case::new(name, code, format!("<a2ui>\n{content}\n</a2ui>"))
}

#[rustfmt::skip]
pub fn build_express_cases() -> Vec<Case> {
    let doubling: String = (0..40).map(|index| format!("v{} = [v{index}, v{index}]\n", index + 1)).collect();
    vec![
        build_case("no statement", Syntax, "# nothing"),
        build_case("bad assignment target", Syntax, r#""a" = 1"#),
        build_case("unclosed comment", Syntax, "root = Divider() /* note"),
        build_case("unclosed string", Syntax, r#"root = Text("a)"#),
        build_case("single quotes", Syntax, "root = Text('a')"),
        build_case("hyphen in a path", Syntax, "root = Text($/first-name)"),
        build_case("missing value", Syntax, "root = Text(=)"),
        build_case("missing check name", Syntax, r#"root = TextField("a", $/a, ?)"#),
        build_case("number too large", Syntax, "$/a = 1e999"),
        build_case("missing key", Syntax, "$/a = {: 1}"),
        build_case("missing colon", Syntax, "$/a = {b 1}"),
        build_case("missing comma in a call", Syntax, r#"root = Text("a" "body")"#),
        build_case("missing comma in a list", Syntax, "$/a = [1 2]"),
        build_case("missing comma in a map", Syntax, "$/a = {b: 1 c: 2}"),
        build_case("nests too deeply", Limit, &format!("$/a = {}", "[\n".repeat(210))),
        build_case("expands too far", Limit, &format!("v0 = 1\n{doubling}$/a = v40")),
        build_case("v0.8", BadVersion, "root = Divider()").with_flags("--protocol v0.8"),
        build_case("unknown component", UnknownComponent, r#"root = Txt("a")"#),
        build_case("unknown function", UnknownFunction, r#"root = Text(formatStrng("a"))"#),
        build_case("unknown system function", UnknownFunction, "root = Text(@count())"),
        build_case("undefined variable", BadValue, "root = Text(hello)"),
        build_case("undefined child", DanglingChild, "root = Card(body)"),
        build_case("cyclic variable", Cycle, "a = [a]\nroot = Text(a)"),
        build_case("inline id is a variable", DuplicateId, "root = Card(Divider())\nroot_child = 1"),
        build_case("unassigned component", BadPlacement, "Divider()"),
        build_case("no root", UnknownSurface, "main = Divider()"),
        build_case("empty surface", MissingRoot, r#"surface("s")"#),
        build_case("argument given twice", BadValue, r#"root = Text("a", text="b")"#),
        build_case("unknown keyword", UnknownProperty, r#"root = Text("a", colour="red")"#),
        build_case("checks on Text", UnknownProperty, "root = Text($/a, ?required)"),
        build_case("component for a number", WrongType, "root = Card(Divider(), Divider())"),
        build_case("placeholder as a value", BadValue, "root = Divider()\n$/a = [_]"),
        build_case("template without a component", Syntax, "root = List(_template($/items))"),
        build_case("template without a path", Syntax, r#"root = List(_template("items", Divider()))"#),
        build_case("data model is not a map", WrongType, "root = Divider()\n$/ = 1"),
        build_case("write through a scalar", BadPath, "root = Divider()\n$/a = 1\n$/a/b = 2"),
        build_case("surface id is not a string", WrongType, "surface(1)\nroot = Divider()"),
        build_case("update is not a boolean", WrongType, "surface(\"s\", update=1)\nroot = Divider()"),
        build_case("creation option in an update", UnknownProperty, "surface(\"s\", update=true, extensions={})\n$/a = 1"),
        build_case("binding in extensions", BadValue, "surface(\"s\", extensions={a: $/a})\nroot = Divider()"),
        build_case("unknown catalog", BadValue, "surface(\"s\", catalogId=\"shop\")\nroot = Divider()"),
        build_case("catalog of another version", BadValue, "surface(\"s\", catalogId=\"test\")\nroot = Box()").with_flags("--catalog catalog.json --protocol v0.9"),
        build_case("deleteSurface without an id", MissingProperty, "deleteSurface()"),
        build_case("standalone system function", BadPlacement, "@index()"),
        build_case("standalone call in v0.9", UnknownMessage, r#"openUrl("https://example.com")"#).with_flags("--protocol v0.9"),
        build_case("extra argument", Repaired, r#"root = Divider(_, _, "x")"#),
        build_case("standalone value", Repaired, "root = Divider()\n42"),
    ]
}

#[rustfmt::skip]
pub fn build_elemental_cases() -> Vec<Case> {
    let build_body_case = |name, code, children: &str| build_case(name, code, &format!("<body>{children}</body>"));
    let attributes: String = (0..260).map(|index| format!("a{index}\n")).collect();
    vec![
        build_case("no element", Syntax, "<!-- nothing -->").with_flags("--format elemental"),
        build_case("no body", BadPlacement, r#"<ui-divider id="root" />"#),
        build_case("unclosed comment", Syntax, "<body><!-- note"),
        build_case("unclosed tag", Syntax, r#"<body><ui-divider id="root""#),
        build_case("unclosed end tag", Syntax, r#"<body><ui-divider id="root" /></body"#),
        build_case("unclosed value", Syntax, r#"<body><ui-divider id="root /></body>"#),
        build_case("unclosed script", Syntax, "<body><script>{}</body>"),
        build_case("delete without an id", MissingProperty, "<ui-delete-surface />"),
        build_case("call without a name", MissingProperty, "<ui-call-function />"),
        build_case("unclosed element", Repaired, r#"<body><ui-divider id="root" />"#),
        build_body_case("quote in a value", Syntax, r#"<ui-text id="root" text="a "b" c" />"#),
        build_body_case("too many attributes", Limit, &format!("<ui-divider\n{attributes}/>")),
        build_body_case("HTML element", UnknownComponent, r#"<ui-card id="root"><div /></ui-card>"#),
        build_body_case("unknown component", UnknownComponent, r#"<ui-txt id="root" />"#),
        build_body_case("unknown attribute", UnknownProperty, r#"<ui-divider id="root" colour="red" />"#),
        build_body_case("missing value", Syntax, r#"<ui-text id="root" text="{f(}" />"#),
        build_body_case("text after an expression", Syntax, r#"<ui-text id="root" text="{$/a $/b}" />"#),
        build_body_case("script is not JSON", Syntax, r#"<script>{"a": }</script><ui-divider id="root" />"#),
        build_body_case("script without a slot", MissingProperty, r#"<ui-divider id="root"><script>{}</script></ui-divider>"#),
        build_body_case("no root", MissingRoot, "<ui-divider />"),
        build_body_case("two children for one", WrongType, r#"<ui-card id="root"><ui-divider /><ui-divider /></ui-card>"#),
        build_body_case("stray text", Repaired, r#"Hello <ui-divider id="root" />"#),
        build_body_case("stray end tag", Repaired, r#"<ui-divider id="root" /></ui-card>"#),
    ]
}

#[rustfmt::skip]
pub fn build_atom_cases() -> Vec<Case> {
    vec![
        build_case("no form", Syntax, "; nothing").with_flags("--format atom"),
        build_case("form without a name", Syntax, r#"("a")"#),
        build_case("JSON object", Syntax, r#"(data $/a {"b": 1})"#),
        build_case("unclosed string", Syntax, r#"(Text "a)"#),
        build_case("call without a name", MissingProperty, "(callFunction)"),
        build_case("bad data update", UnknownProperty, r#"(updateDataModel "s" :where "/a")"#),
        build_case("unknown component", UnknownComponent, r#"(Txt "a")"#),
        build_case("unknown function", UnknownFunction, r#"(Text :text (upper "a"))"#),
        build_case("unknown keyword", UnknownProperty, r#"(Text "a" :colour "red")"#),
        build_case("duplicate id", DuplicateId, r#"(Row (Divider :id "a") (Divider :id "a"))"#),
        build_case("list without a template", UnknownProperty, "(Column :items $/a (Divider))"),
        build_case("two templates", BadValue, "(Row (template :items $/a (Divider)) (template :items $/b (Divider)))"),
        build_case("template and children", BadValue, "(Row (Divider) (template :items $/a (Divider)))"),
        build_case("template of two components", BadValue, "(Row (template :items $/a (Divider) (Divider)))"),
        build_case("unclosed bracket", Repaired, "(Card (Divider)"),
        build_case("stray bracket", Repaired, "(Divider))"),
        build_case("keyword without a value", Repaired, r#"(Text "a" :variant)"#),
        build_case("value among children", Repaired, "(Row :children [(Divider) 42])"),
        build_case("data without a path", Repaired, "(data 42)\n(Divider)"),
        build_case("guessed key", Repaired, r#"(ChoicePicker :value $/a :options [(Option :id "a" :label "A")])"#),
    ]
}
