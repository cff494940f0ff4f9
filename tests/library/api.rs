//! The parts of the library that no conformance action reaches.

use a2ui_batch::*;

fn parse_document(text: &str) -> Document {
    text.parse().unwrap()
}

fn build_catalog(id: &str, component: &str) -> Catalog {
    Catalog::from_json(&format!(r#"{{"catalogId": "{id}", "protocolVersion": "1.0", "components": {{"{component}": {{}}}}}}"#)).unwrap()
}

fn build_update(components: &str) -> Document {
    parse_document(&format!(
        r#"{{"version": "1.0", "updateComponents": {{"surfaceId": "s", "components": [{components}]}}}}"#
    ))
}

fn create_state_with_surface() -> RendererState {
    let mut state = RendererState::new(Catalogs::basic());
    let id = Protocol::V1_0.basic_catalog_id();
    state.apply(parse_document(&format!(r#"{{"version": "1.0", "createSurface": {{"surfaceId": "s", "catalogId": "{id}"}}}}"#)).value()).unwrap();
    state
}

fn format_card(id: &str, child: &str) -> String {
    format!(r#"{{"id": "{id}", "component": "Card", "child": "{child}"}}"#)
}

fn collect_codes(result: Result<(), Error>) -> Vec<Code> {
    result.err().iter().flat_map(Error::diagnostics).map(|diagnostic| diagnostic.code).collect()
}

#[test]
fn streams_are_send_and_parsers_are_sync() {
    fn assert_send<T: Send + 'static>() {}
    fn assert_sync<T: Send + Sync>() {}
    assert_send::<ResponseStream>();
    assert_sync::<Parser>();
    assert_sync::<Document>();
    let mut state = create_state_with_surface();
    let state = std::thread::spawn(move || {
        state.apply(build_update(&format_card("root", "a")).value()).map(|()| state)
    })
    .join()
    .unwrap()
    .unwrap();
    assert_eq!(state.surface("s").unwrap().component("root").unwrap().str_at("child"), Some("a"));
}

#[test]
fn failed_transaction_undoes_mark_checked() {
    let mut state = create_state_with_surface();
    state.apply(build_update(&format_card("root", "absent")).value()).unwrap();
    let failed: Result<(), ()> = state.transaction(|state| {
        state.mark_checked();
        assert_eq!(collect_codes(state.check_topology()), []);
        state
            .apply(
                parse_document(r#"{"version": "1.0", "deleteSurface": {"surfaceId": "s"}}"#)
                    .value(),
            )
            .unwrap();
        Err(())
    });
    assert!(failed.is_err());
    assert_eq!(collect_codes(state.check_topology()), [Code::DanglingChild]);
    assert_eq!(collect_codes(state.clone().check_topology()), [Code::DanglingChild]);
}

#[test]
fn moving_checked_subtree_can_exceed_depth_limit() {
    let format_chain = |name: &str, end: &str| {
        (0..30)
            .map(|level| {
                format_card(
                    &format!("{name}{level}"),
                    &if level == 29 { end.into() } else { format!("{name}{}", level + 1) },
                )
            })
            .collect::<Vec<_>>()
            .join(",")
    };
    let mut state = create_state_with_surface();
    state
        .apply(
            build_update(&format!(
                r#"{},{},{{"id": "leaf", "component": "Divider"}}"#,
                format_card("root", "a0"),
                format_chain("a", "leaf")
            ))
            .value(),
        )
        .unwrap();
    assert_eq!(collect_codes(state.check_topology()), []);
    state
        .apply(
            build_update(&format!("{},{}", format_card("root", "b0"), format_chain("b", "a0")))
                .value(),
        )
        .unwrap();
    assert_eq!(collect_codes(state.check_topology()), [Code::Limit]);
}

#[test]
fn long_lived_state_has_bounded_arena() {
    let mut state = create_state_with_surface();
    let format_text = |turn: usize| {
        format!(r#"{{"id": "root", "component": "Text", "text": "{turn} {}"}}"#, "x".repeat(2000))
    };
    for turn in 0..5000 {
        state.apply(build_update(&format_text(turn)).value()).unwrap();
        state.check_topology().unwrap();
    }
    assert!(state.arena_bytes() < 4 << 20, "{}", state.arena_bytes());
    assert_eq!(
        state.surface("s").unwrap().component("root"),
        Some(parse_document(&format_text(4999)).value())
    );
}

#[test]
fn payload_is_validated_against_first_accepting_catalog() {
    let catalogs = Catalogs::new([build_catalog("a", "Dot"), build_catalog("b", "Dash")]).unwrap();
    let validate_components =
        |components| collect_codes(validate_payload(&catalogs, build_update(components).value()));
    assert_eq!(validate_components(r#"{"id": "x", "component": "Dash"}"#), []);
    assert_eq!(
        validate_components(r#"{"id": "x", "component": "Dash"}, {"id": "y", "component": "Dot"}"#),
        [Code::UnknownComponent]
    );
}

#[test]
fn catalog_may_refer_to_other_and_basic_catalogs() {
    let basic = Protocol::V1_0.basic_catalog_id();
    let referring_catalog = format!(
        r##"{{"catalogId": "c", "components": {{"Spot": {{"$ref": "a#/components/Dot"}}, "Text": {{"$ref": "{basic}#/components/Text"}}}}}}"##
    );
    let catalogs =
        Catalogs::new([Catalog::from_json(&referring_catalog).unwrap(), build_catalog("a", "Dot")])
            .unwrap();
    let components = r#"{"id": "x", "component": "Spot"}, {"id": "y", "component": "Text"}"#;
    assert_eq!(
        collect_codes(validate_payload(&catalogs, build_update(components).value())),
        [Code::MissingProperty]
    );
}

#[test]
fn processor_rejects_state_with_other_catalogs() {
    let build_catalogs =
        |ids: [&str; 2]| Catalogs::new(ids.map(|id| build_catalog(id, "Dot"))).unwrap();
    let create_processor = || Processor::new(Parser::new(Format::Json, build_catalogs(["a", "b"])));
    assert!(create_processor().with_state(RendererState::new(build_catalogs(["b", "a"]))).is_err());
    let create =
        r#"<a2ui-json>[{"version": "1.0", "createSurface": {"surfaceId": "s"}}]</a2ui-json>"#;
    let mut stateless = create_processor();
    let mut stateful =
        create_processor().with_state(RendererState::new(build_catalogs(["a", "b"]))).unwrap();
    assert!(stateless.parse_response(create).is_ok());
    assert!(stateless.parse_response(create).is_ok());
    assert!(stateful.parse_response(create).is_ok());
    assert!(stateful.parse_response(create).is_err());
}

#[test]
fn generator_negotiates_catalogs_and_validates_examples() {
    let generator =
        Generator::new(Format::Json, [build_catalog("a", "Dot"), build_catalog("b", "Dash")]);
    let capabilities = parse_document(
        r#"{"1.0": {"supportedCatalogIds": ["x", "b", "a"], "inlineCatalogs": [{"catalogId": "own", "components": {}}]}}"#,
    );
    let join_catalog_ids = |generator: &Generator| {
        generator
            .create_processor(Some(capabilities.value()))
            .unwrap()
            .parser()
            .catalogs()
            .ids()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(join_catalog_ids(&generator), "b a");
    assert_eq!(join_catalog_ids(&generator.clone().accept_inline_catalogs(true)), "b a own");
    let unsupported = parse_document(r#"{"1.0": {"supportedCatalogIds": ["x"]}}"#);
    assert!(matches!(
        generator.create_processor(Some(unsupported.value())),
        Err(GeneratorError::Catalog(_))
    ));
    let invalid = generator.example(build_update(r#"{"id": "x", "component": "Nope"}"#));
    assert!(matches!(
        invalid.create_processor(None),
        Err(GeneratorError::Example { index: 0, .. })
    ));
}

#[test]
fn a2a_parts_have_media_type_of_their_version() {
    let parser = Parser::new(Format::Json, Catalogs::basic());
    for (version, mime_type) in
        [("v0.9", "application/json+a2ui"), ("1.0", "application/a2ui+json")]
    {
        let response = format!(
            r#"Bye <a2ui-json>[{{"version": "{version}", "deleteSurface": {{"surfaceId": "é"}}}}]</a2ui-json>"#
        );
        let parts = to_a2a_parts(&parser.parse_response(&response).unwrap());
        assert_eq!(parts[1].value().get("metadata").unwrap().str_at("mimeType"), Some(mime_type));
        let (head, rest) = response.as_bytes().split_at(response.find('é').unwrap() + 1);
        assert_eq!(
            stream_response_to_parts(&mut parser.open_stream(), [head, rest])
                .map(Result::unwrap)
                .collect::<Vec<_>>(),
            parts
        );
    }
}

#[test]
fn has_format_content_distinguishes_open_and_closed_blocks() {
    let parser = Parser::new(Format::Json, Catalogs::basic());
    let actual = ["none", "<a2ui-json>[", "<a2ui-json>[]</a2ui-json>"]
        .map(|text| [false, true].map(|complete| parser.has_format_content(text, complete)));
    assert_eq!(actual, [[false, false], [true, false], [true, true]]);
}

#[test]
fn topology_error_names_surface_and_component() {
    let mut state = create_state_with_surface();
    state.apply(build_update(&format_card("root", "lost")).value()).unwrap();
    let error = state.check_topology().unwrap_err();
    let diagnostic = &error.diagnostics()[0];
    assert_eq!(
        (diagnostic.surface.as_deref(), diagnostic.component.as_deref()),
        (Some("s"), Some("root"))
    );
    assert!(diagnostic.message.starts_with("Card.child names"), "{}", diagnostic.message);
}

#[test]
fn stream_ending_inside_character_emits_replacement() {
    let mut stream = Parser::new(Format::Json, Catalogs::basic()).open_stream();
    assert_eq!(stream.feed(&"a€".as_bytes()[..3]).unwrap().into_parts(), [Part::Text("a".into())]);
    assert_eq!(stream.close().unwrap().into_parts(), [Part::Text("\u{fffd}".into())]);
}
