//! The functions of the official Foundation catalog that have no side effect.
//!
//! They exist only for a catalog that declares them with Foundation's parameters, as another may
//! mean something else by `round` or `select`. A number that is not entered yet counts as 0.

use super::BuiltinFunction;
use super::date::parse_timestamp;
use crate::catalog::FunctionDefinition;
use crate::diagnostic::lint_diagnostic::{CallError, ValueRequirement};
use crate::json::Value;
use crate::resolve::coerce::{self, is_passing_result};
use crate::resolve::eval::{Call, CallResult};
use std::cmp::Ordering;

/// The function that reads the check rules of other components.
pub(in crate::resolve) const VALIDITY_FUNCTION: &str = "areComponentsValid";

const OPERANDS: &[&str] = &["a", "b"];

/// The name, required arguments, optional arguments and implementation of each function.
const FUNCTIONS: [(&str, &[&str], &[&str], BuiltinFunction); 14] = [
    ("add", OPERANDS, &[], |call| eval_arithmetic(call, |a, b| a + b)),
    ("subtract", OPERANDS, &[], |call| eval_arithmetic(call, |a, b| a - b)),
    ("multiply", OPERANDS, &[], |call| eval_arithmetic(call, |a, b| a * b)),
    ("divide", OPERANDS, &[], |call| {
        eval_arithmetic(call, |a, b| if b == 0.0 { 0.0 } else { a / b })
    }),
    ("round", &["value"], &["decimals"], eval_round),
    ("clamp", &["value"], &["min", "max"], eval_clamp),
    ("aggregate", &["items", "op"], &["field", "weightField"], eval_aggregate),
    ("equals", OPERANDS, &[], eval_equals),
    ("compare", &["a", "b", "op"], &[], eval_compare),
    ("select", &["condition", "then", "else"], &[], eval_select),
    ("dateEquals", OPERANDS, &[], |call| eval_date_order(call, Ordering::is_eq)),
    ("dateIsBefore", OPERANDS, &[], |call| eval_date_order(call, Ordering::is_lt)),
    ("dateIsBeforeOrEqual", OPERANDS, &[], |call| eval_date_order(call, Ordering::is_le)),
    (VALIDITY_FUNCTION, &["componentIds"], &[], eval_are_components_valid),
];

/// Returns the required arguments and the implementation of the function `name`, if `definition`
/// has the parameters that it has in Foundation.
pub(super) fn find_function(
    name: &str,
    definition: &FunctionDefinition,
) -> Option<(&'static [&'static str], BuiltinFunction)> {
    let &(_, required, optional, function) = FUNCTIONS.iter().find(|row| row.0 == name)?;
    let is_known = |parameter| required.contains(&parameter) || optional.contains(&parameter);
    let is_same = required.iter().all(|parameter| definition.has_parameter(parameter))
        && definition.parameters().all(|(parameter, _)| is_known(parameter));
    is_same.then_some((required, function))
}

fn eval_operand(call: &mut Call<'_, '_>, name: &'static str) -> f64 {
    call.eval_number_argument(name).unwrap_or(0.0)
}

fn build_number<'s>(number: f64) -> CallResult<'s> {
    if number.is_finite() { Ok(coerce::from_number(number)) } else { Err(CallError::Overflow) }
}

fn eval_arithmetic<'s>(call: &mut Call<'_, 's>, operator: fn(f64, f64) -> f64) -> CallResult<'s> {
    let a = eval_operand(call, "a");
    let b = eval_operand(call, "b");
    build_number(operator(a, b))
}

fn eval_round<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let value = eval_operand(call, "value");
    let decimals = eval_operand(call, "decimals");
    if !(0.0..=100.0).contains(&decimals) {
        return Err(CallError::DecimalsOutOfRange);
    }
    let scale = 10f64.powi(decimals as i32);
    let scaled = value * scale;
    if scaled.abs() >= 2f64.powi(52) {
        return build_number(value);
    }
    // A half rounds towards positive infinity, as in JavaScript.
    let rounded = if scaled.fract() == -0.5 { scaled.ceil() } else { scaled.round() };
    build_number(rounded / scale)
}

fn eval_clamp<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let value = eval_operand(call, "value");
    let min = call.eval_number_argument("min").unwrap_or(f64::NEG_INFINITY);
    let max = call.eval_number_argument("max").unwrap_or(f64::INFINITY);
    build_number(value.max(min).min(max))
}

fn eval_aggregate<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let list = call.eval_argument("items");
    if !matches!(list, Value::List(_)) {
        call.report_argument_type("items", list, ValueRequirement::List);
    }
    let operation = call.eval_text_argument("op");
    let field = call.eval_text_argument("field");
    let weight_field = call.eval_text_argument("weightField");
    let mut truthy_count = 0;
    let mut numbers = Vec::with_capacity(list.items().len());
    for item in list.items() {
        let value = call.evaluator.find_descendant(*item, field).unwrap_or_default();
        let mut weight = 1.0;
        if !weight_field.is_empty() {
            let found = call.evaluator.find_descendant(*item, weight_field);
            weight = found.as_ref().and_then(coerce::to_number).unwrap_or(0.0);
        }
        if (field.is_empty() || is_passing_result(&value)) && weight != 0.0 {
            truthy_count += 1;
        }
        numbers.extend(coerce::to_number(&value).map(|number| number * weight));
    }
    let sum = || numbers.iter().sum::<f64>();
    build_number(match operation {
        "count" => truthy_count.into(),
        "sum" => sum(),
        "avg" => sum() / numbers.len().max(1) as f64,
        "min" => numbers.iter().copied().reduce(f64::min).unwrap_or(0.0),
        "max" => numbers.iter().copied().reduce(f64::max).unwrap_or(0.0),
        operator => return Err(CallError::UnknownOperator { operator }),
    })
}

fn eval_equals<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    Ok(Value::Bool(call.eval_argument("a") == call.eval_argument("b")))
}

fn eval_compare<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let a = eval_operand(call, "a");
    let b = eval_operand(call, "b");
    Ok(Value::Bool(match call.eval_text_argument("op") {
        "gt" => a > b,
        "gte" => a >= b,
        "lt" => a < b,
        "lte" => a <= b,
        "eq" => a == b,
        "neq" => a != b,
        operator => return Err(CallError::UnknownOperator { operator }),
    }))
}

fn eval_select<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let condition = coerce::to_boolean(&call.eval_argument("condition"));
    Ok(call.eval_argument(if condition { "then" } else { "else" }))
}

/// Returns whether the order of the dates `a` and `b` satisfies `predicate`; false if one is missing.
fn eval_date_order<'s>(call: &mut Call<'_, 's>, predicate: fn(Ordering) -> bool) -> CallResult<'s> {
    let [a, b] = ["a", "b"].map(|name| {
        let value = call.eval_argument(name);
        let date = value.as_str().and_then(parse_timestamp).map(|timestamp| timestamp.date());
        if date.is_none() {
            call.report_argument_type(name, value, ValueRequirement::Date);
        }
        date
    });
    Ok(Value::Bool(a.zip(b).is_some_and(|(a, b)| predicate(a.cmp(&b)))))
}

fn eval_are_components_valid<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let ids = call.eval_argument("componentIds");
    let evaluator = &mut *call.evaluator;
    let lint_count = evaluator.lints.len();
    let unresolved_count = evaluator.unresolved_paths.len();
    let is_valid = ids.items().iter().filter_map(Value::as_str).all(|id| {
        let rules = evaluator.check_rules.get(id).copied().unwrap_or_default();
        rules.iter().filter_map(|rule| rule.get("condition")).all(|condition| {
            let result = evaluator.eval_output(condition).unwrap_or_default();
            is_passing_result(&result)
                || matches!(result.str_at("severity"), Some("warning" | "info"))
        })
    });
    // The lints of a rule are reported at the component that has it.
    evaluator.lints.truncate(lint_count);
    evaluator.unresolved_paths.truncate(unresolved_count);
    Ok(Value::Bool(is_valid))
}
