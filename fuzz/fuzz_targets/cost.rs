#![no_main]
#![allow(dead_code)]

#[path = "../../tests/formats/properties.rs"]
mod properties;

/// Large enough that a cost that is quadratic in it exceeds the linear bounds.
const INFLATION_BYTES: usize = 40_000;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match bytes {
        [0..32, choices @ ..] => a2ui_batch_fuzz::properties::assert_cost_is_linear(choices),
        [_, choices @ ..] => properties::cost::assert_commands_are_linear(choices, INFLATION_BYTES),
        [] => {}
    }
});
