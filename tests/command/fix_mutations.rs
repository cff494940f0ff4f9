//! On a mutated response, safe fixes restore the original UI or change nothing.

use crate::{Json, json};
use a2ui_batch::fix::Fixer;
use a2ui_batch::generate::{GenerateOptions, ResponseGenerator};
use a2ui_batch::{Catalogs, Checker, Format, Protocol, Safety, Status};
use fastrand::Rng;

/// Counts the outcomes of fixing mutations of valid responses.
struct MutationRun {
    checker: Checker,
    rng: Rng,
    invalid_count: usize,
    restored_count: usize,
}

impl MutationRun {
    fn new() -> Self {
        let mut checker = Checker::new(Catalogs::basic());
        checker.adds_facts = true;
        MutationRun { checker, rng: Rng::with_seed(19), invalid_count: 0, restored_count: 0 }
    }

    fn mutate_and_fix(&mut self, original: &str, mutation_count: usize) {
        let get_fingerprint =
            |checker: &Checker, text: &str| checker.check(text).facts.unwrap().fingerprint;
        let expected = get_fingerprint(&self.checker, original);
        let [safe, any] =
            [Safety::Safe, Safety::Unsafe].map(|it| Fixer::new(self.checker.clone(), it));
        for _ in 0..mutation_count {
            let mutated = mutate_response(&mut self.rng, original);
            let (fixed, outcome) = safe.fix(&mutated);
            // A mutation that is valid is another UI, which no fix may change either.
            let is_valid = outcome.original_status == Status::Valid;
            self.invalid_count += usize::from(!is_valid);
            if fixed != mutated {
                let expected =
                    if is_valid { get_fingerprint(&self.checker, &mutated) } else { expected };
                assert_eq!(outcome.verdict.status, Status::Valid);
                assert_eq!(
                    get_fingerprint(&self.checker, &fixed),
                    expected,
                    "{:?}\n{mutated}",
                    outcome.changes
                );
                assert_eq!(safe.fix(&fixed).0, fixed);
                self.restored_count += usize::from(!is_valid);
            } else if !is_valid {
                let (fixed, outcome) = any.fix(&mutated);
                assert!(
                    fixed == mutated
                        || (outcome.verdict.status == Status::Valid && any.fix(&fixed).0 == fixed)
                );
            }
        }
    }

    fn assert_many_restored(&self) {
        println!("{} of {} invalid mutations restored", self.restored_count, self.invalid_count);
        assert!(self.restored_count * 5 > self.invalid_count);
    }
}

fn mutate_response(rng: &mut Rng, response: &str) -> String {
    match response.split_once("<a2ui-json>") {
        Some((_, rest)) if rng.u8(..3) == 0 => {
            let mut messages =
                serde_json::from_str(rest.strip_suffix("</a2ui-json>").unwrap()).unwrap();
            mutate_structure(rng, &mut messages);
            format!("<a2ui-json>{messages}</a2ui-json>")
        }
        _ => mutate_text(rng, response),
    }
}

/// Misspells a word, adds or removes punctuation, or truncates.
fn mutate_text(rng: &mut Rng, response: &str) -> String {
    let mut characters: Vec<_> = response.chars().collect();
    let letters: Vec<_> =
        (1..characters.len() - 1).filter(|&it| characters[it].is_ascii_alphanumeric()).collect();
    let index = rng.choice(letters).unwrap();
    match rng.u8(..8) {
        0 => characters.swap(index, index + 1),
        1 => _ = characters.remove(index),
        2 => characters.insert(index, rng.lowercase()),
        3 => characters[index] = rng.alphanumeric(),
        4 => characters[index].make_ascii_uppercase(),
        5 => characters.truncate(index),
        kind => {
            let punctuation: Vec<_> =
                (0..characters.len()).filter(|&it| "]}\",<>/".contains(characters[it])).collect();
            let index = rng.choice(punctuation).unwrap();
            if kind == 6 { characters.insert(index, ',') } else { _ = characters.remove(index) }
        }
    }
    characters.into_iter().collect()
}

/// Removes, repeats or adds an entry of a random container.
fn mutate_structure(rng: &mut Rng, value: &mut Json) {
    let mut containers: Vec<_> = match value {
        Json::Array(items) => items.iter_mut().collect(),
        Json::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    containers.retain(|child| child.is_array() || child.is_object());
    if rng.u8(..4) > 0
        && let Some(child) = rng.choice(containers)
    {
        return mutate_structure(rng, child);
    }
    match value {
        Json::Array(items) if !items.is_empty() && rng.u8(..3) > 0 => {
            _ = items.remove(rng.usize(..items.len()))
        }
        Json::Array(items) => items.extend(rng.choice(items.clone())),
        Json::Object(members) if !members.is_empty() && rng.bool() => {
            members.remove(&rng.choice(members.keys()).unwrap().clone());
        }
        _ => {
            value[rng.choice(["height", "color", "step", "label", "type", "style"]).unwrap()] =
                json!(2)
        }
    }
}

#[test]
fn generated_responses_are_restored_or_left_alone() {
    let mut run = MutationRun::new();
    let json_targets = Protocol::ALL.map(|protocol| (protocol, Format::Json));
    let compact_targets = Format::ALL[1..].iter().map(|&format| (Protocol::V1_0, format));
    for (protocol, format) in json_targets.into_iter().chain(compact_targets) {
        let mut options = GenerateOptions::default();
        options.format = format;
        let generator =
            ResponseGenerator::new(Catalogs::basic().demand(protocol), options).unwrap();
        for index in 0..10 {
            run.mutate_and_fix(&generator.generate_response(index).text, 20);
        }
    }
    run.assert_many_restored();
}

#[test]
#[ignore = "needs A2UI_DATA"]
fn official_examples_are_restored_or_left_alone() {
    let mut run = MutationRun::new();
    for protocol in Protocol::ALL {
        let directory = format!("{}/spec/{protocol}/examples", std::env::var("A2UI_DATA").unwrap());
        let mut paths: Vec<_> =
            std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        for path in paths {
            let example: Json = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
            let response =
                format!("<a2ui-json>{}</a2ui-json>", example.get("messages").unwrap_or(&example));
            if run.checker.check(&response).status == Status::Valid {
                run.mutate_and_fix(&response, 40);
            }
        }
    }
    run.assert_many_restored();
}
