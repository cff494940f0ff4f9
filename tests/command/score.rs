//! Seeded property tests of the score: each property that `docs/scoring.md` states.

use a2ui_batch::{Catalogs, Checker, Protocol, ReplayOptions, Stage, Status, Turn, Verdict};
use serde_json::{Value as Json, json};
use std::num::NonZeroUsize;

const SEED_COUNT: u64 = 150;

/// One error that a response can have. An index is that of a card of the surface.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Defect {
    MissingComma,
    Truncation,
    MissingVersion,
    MisspelledMessage,
    UnknownCatalog,
    MissingSurface,
    RepeatedSurface,
    BadDataPath,
    MissingRoot,
    Orphan(usize),
    UnknownType(usize),
    BadEnumValue(usize),
    UnknownProperty(usize),
    MissingProperty(usize),
    DanglingChild(usize),
    DuplicateId(usize),
    MissingId(usize),
}

/// Valid content that does not fix an error.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Padding {
    Prose,
    Components,
    Data,
    SecondSurface,
    Deletion,
}

const PADDINGS: [Padding; 5] =
    [Padding::Prose, Padding::Components, Padding::Data, Padding::SecondSurface, Padding::Deletion];

#[derive(Clone, Debug)]
struct Response {
    protocol: Protocol,
    /// With 0 the surface is empty.
    card_count: usize,
    defects: Vec<Defect>,
    paddings: Vec<Padding>,
}

impl Response {
    fn generate(seed: u64) -> Response {
        use Defect::*;
        let mut random = fastrand::Rng::with_seed(seed);
        let card_count = random.usize(1..5);
        let mut defects = Vec::new();
        for _ in 0..random.usize(0..5) {
            let index = random.usize(..card_count);
            #[rustfmt::skip]
            let candidates = [
                MissingComma, Truncation, MissingVersion, MisspelledMessage, UnknownCatalog,
                MissingSurface, RepeatedSurface, BadDataPath, MissingRoot, Orphan(index),
                UnknownType(index), BadEnumValue(index), UnknownProperty(index),
                MissingProperty(index), DanglingChild(index), DuplicateId(index), MissingId(index),
            ];
            // Half of the draws are of errors in components, which hide each other the most.
            let first_index = if random.bool() { 0 } else { 8 };
            defects.push(candidates[random.usize(first_index..candidates.len())]);
        }
        let protocol = if random.bool() { Protocol::V0_9 } else { Protocol::V1_0 };
        Response { protocol, card_count, defects, paddings: Vec::new() }
    }

    fn has_defect(&self, defect: Defect) -> bool {
        self.defects.contains(&defect)
    }

    fn build_card(&self, index: usize, components: &mut Vec<Json>) {
        let id = format!("text{index}");
        let child = if self.has_defect(Defect::DanglingChild(index)) { "absent" } else { &id };
        components.push(json!({"id": format!("card{index}"), "component": "Card", "child": child}));
        let mut text = json!({"id": id, "component": "Text", "text": "a", "variant": "body"});
        for (defect, key, value) in [
            (Defect::UnknownType(index), "component", "Label"),
            (Defect::BadEnumValue(index), "variant", "huge"),
            (Defect::UnknownProperty(index), "color", "red"),
        ] {
            if self.has_defect(defect) {
                text[key] = value.into();
            }
        }
        for (defect, key) in
            [(Defect::MissingProperty(index), "text"), (Defect::MissingId(index), "id")]
        {
            if self.has_defect(defect) {
                text.as_object_mut().unwrap().remove(key);
            }
        }
        components.push(text);
        if self.has_defect(Defect::DuplicateId(index)) {
            components.push(json!({"id": format!("card{index}"), "component": "Divider"}));
        }
        if self.has_defect(Defect::Orphan(index)) {
            components.push(json!({"id": format!("orphan{index}"), "component": "Divider"}));
        }
    }

    fn build_components(&self) -> Vec<Json> {
        let mut children: Vec<_> = (0..self.card_count).map(|it| format!("card{it}")).collect();
        let mut components = Vec::new();
        for index in 0..self.card_count {
            self.build_card(index, &mut components);
        }
        if self.paddings.contains(&Padding::Components) {
            for index in 0..20 {
                children.push(format!("padding{index}"));
                components.push(json!({"id": children.last(), "component": "Divider"}));
            }
        }
        let id = if self.has_defect(Defect::MissingRoot) { "main" } else { "root" };
        components.push(json!({"id": id, "component": "Column", "children": children}));
        components
    }

    fn build_messages(&self) -> Vec<Json> {
        let build_message = |key: &str, body| json!({"version": self.protocol.name(), key: body});
        let basic_id = self.protocol.basic_catalog_id();
        let catalog_id = if self.has_defect(Defect::UnknownCatalog) { "shop" } else { basic_id };
        let mut create =
            build_message("createSurface", json!({"surfaceId": "s", "catalogId": catalog_id}));
        if self.has_defect(Defect::MissingVersion) {
            create.as_object_mut().unwrap().remove("version");
        }
        let create_count = usize::from(!self.has_defect(Defect::MissingSurface))
            * (1 + usize::from(self.has_defect(Defect::RepeatedSurface)));
        let mut messages = vec![create; create_count];
        if self.card_count > 0 {
            let is_misspelled = self.has_defect(Defect::MisspelledMessage);
            let key = if is_misspelled { "updateComponent" } else { "updateComponents" };
            let body = json!({"surfaceId": "s", "components": self.build_components()});
            messages.push(build_message(key, body));
        }
        let path = if self.has_defect(Defect::BadDataPath) { "/__proto__" } else { "/a" };
        let data_count = if self.paddings.contains(&Padding::Data) { 10 } else { 1 };
        let data = json!({"surfaceId": "s", "path": path, "value": 1});
        messages.extend(vec![build_message("updateDataModel", data); data_count]);
        if self.paddings.contains(&Padding::SecondSurface) {
            let body = json!({"surfaceId": "t", "catalogId": basic_id});
            messages.push(build_message("createSurface", body));
            let components = json!([{"id": "root", "component": "Divider"}]);
            let body = json!({"surfaceId": "t", "components": components});
            messages.push(build_message("updateComponents", body));
        }
        if self.paddings.contains(&Padding::Deletion) {
            messages.push(build_message("deleteSurface", json!({"surfaceId": "absent"})));
        }
        messages
    }

    fn format_text(&self) -> String {
        let mut block = Json::from(self.build_messages()).to_string();
        if self.has_defect(Defect::MissingComma) {
            block = block.replacen(",\"", " \"", 1);
        }
        let prose = if self.paddings.contains(&Padding::Prose) { "Here it is. " } else { "" };
        if self.has_defect(Defect::Truncation) {
            return format!("{prose}<a2ui-json>{}", &block[..block.len() - 3]);
        }
        format!("{prose}<a2ui-json>{block}</a2ui-json>{prose}")
    }

    fn check(&self) -> Verdict {
        check_text(&self.format_text())
    }
}

fn check_text(response: &str) -> Verdict {
    Checker::new(Catalogs::basic()).check(response)
}

#[test]
fn score_orders_valid_above_invalid_above_syntax_errors() {
    let mut scores = Vec::new();
    for response in (0..SEED_COUNT).map(Response::generate) {
        let verdict = response.check();
        let score = verdict.score();
        assert_eq!(verdict.status == Status::Valid, response.defects.is_empty(), "{response:?}");
        if response.defects.is_empty() {
            assert_eq!(score, 1.0);
        } else if verdict.errors.iter().any(|error| error.stage == Stage::Syntax) {
            assert_eq!(score, 0.0, "{response:?}");
        } else {
            assert!(0.0 < score && score < 1.0, "{score}: {response:?}");
        }
        scores.push(score);
    }
    for expected in [0.0, 0.2, 0.4, 0.5, 0.6, 1.0] {
        assert!(scores.contains(&expected), "no response scores {expected}");
    }
}

#[test]
fn fixing_an_error_never_lowers_the_score() {
    for seed in 0..SEED_COUNT {
        let drawn = Response::generate(seed);
        let mut empty = Response { card_count: 0, ..drawn.clone() };
        // An update to an unknown surface may be meant for one that has components.
        empty.defects.retain(|defect| *defect != Defect::MissingSurface);
        for response in [drawn, empty] {
            let score = response.check().score();
            for defect in &response.defects {
                let mut fixed = response.clone();
                fixed.defects.retain(|other| other != defect);
                assert!(fixed.check().score() >= score, "{defect:?} of {response:?}");
            }
        }
    }
}

#[test]
fn padding_never_raises_the_score() {
    for response in (0..SEED_COUNT).map(Response::generate) {
        let score = response.check().score();
        for padding in PADDINGS {
            let padded = Response { paddings: vec![padding], ..response.clone() };
            assert!(padded.check().score() <= score, "{padded:?}");
        }
    }
}

#[test]
fn response_that_draws_nothing_scores_0() {
    for seed in 0..SEED_COUNT {
        let mut response = Response { card_count: 0, ..Response::generate(seed) };
        response.defects.retain(|defect| *defect != Defect::MissingSurface);
        response.paddings = vec![PADDINGS[seed as usize % 3], Padding::Deletion];
        assert_eq!(response.check().score(), 0.0, "{response:?}");
    }
    let drawn = "<a2ui>surface(\"s\")\nroot = Text(\"a\")</a2ui>";
    let deletion = r#"<a2ui>deleteSurface("s")</a2ui>"#;
    assert_eq!(check_text(drawn).score(), 1.0);
    for response in ["Hello", deletion, &format!("{drawn}{deletion}")] {
        let verdict = check_text(response);
        assert_eq!((verdict.errors.len(), verdict.score()), (0, 0.0), "{response}");
    }
}

#[test]
fn score_does_not_depend_on_streaming() {
    let mut checker = Checker::new(Catalogs::basic());
    for seed in 0..SEED_COUNT {
        let response = Response::generate(seed);
        checker.stream = Some(ReplayOptions::new(NonZeroUsize::new(20 + seed as usize)));
        let streamed = checker.check(&response.format_text());
        assert_eq!(streamed.score(), response.check().score(), "{response:?}");
    }
}

#[test]
fn compact_formats_have_the_same_tiers() {
    for (response, expected) in [
        (r#"root = Column([a, b]"#, 0.0),
        ("root = Column([a, b])\na = Txt(\"a\")\nb = Text(\"b\", \"huge\")", 0.4),
        ("root = Column([a, b])\na = Txt(\"a\")", 0.5),
        ("root = Column([a, b])\na = Text(\"a\")", 0.6),
        (r#"(Txt "a")"#, 0.5),
        (r#"<body id="s"><ui-txt id="root"/></body>"#, 0.5),
    ] {
        assert_eq!(check_text(&format!("<a2ui>{response}</a2ui>")).score(), expected, "{response}");
    }
}

#[test]
fn each_satisfied_assertion_raises_the_score() {
    let mut checker = Checker::new(Catalogs::basic());
    let assertions = r#"{"required_components": ["Card"], "required_text": ["Total"]}"#;
    checker.assertions = Some(a2ui_batch::AssertionSource::All(assertions.parse().unwrap()));
    let scores = ["Card(absent)", r#"Text("a")"#, r#"Text("Total")"#, r#"Card(Text("Total"))"#]
        .map(|root| {
            checker.check_turns(&[Turn::Text(&format!("<a2ui>root = {root}</a2ui>"))]).score()
        });
    assert_eq!(scores, [0.6, 0.75, 0.8, 1.0]);
    assert_eq!(checker.check("Total").score(), 0.0);
}
