//! The functions that format data as text: templates, numbers, currency, plurals and `@index`.

use crate::diagnostic::lint_diagnostic::{CallError, LintDiagnostic, ValueRequirement};
use crate::json::{Value, write};
use crate::resolve::eval::{Call, CallResult};
use crate::resolve::locale::NumberFormat;
use crate::resolve::{coerce, expression};
use bumpalo::collections::String as ArenaString;
use std::mem;

pub(super) fn eval_format_string<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let template = call.eval_text_argument("value");
    let evaluator = &mut *call.evaluator;
    // The template is charged a second time, because its parsed form is larger than its text.
    if !evaluator.budget.try_spend(template.len()) {
        return Ok(Value::Null);
    }
    let parts = expression::parse_template_in(evaluator.arena, template, evaluator.protocol)
        .map_err(|error| CallError::InvalidTemplate { template, error })?;
    let outer_catalog = mem::replace(&mut evaluator.default_catalog, call.catalog);
    let was_unvalidated = mem::replace(&mut evaluator.is_unvalidated, true);
    let mut text = ArenaString::with_capacity_in(template.len() + 16, evaluator.arena);
    for part in parts {
        match evaluator.eval_output(part).unwrap_or_default() {
            Value::Null => {}
            Value::Str(fragment) => text.push_str(fragment),
            value => {
                if value.is_object()
                    && let Some(path) = part.str_at(evaluator.protocol.path_key())
                {
                    evaluator.report_lint(LintDiagnostic::ObjectInterpolated { path });
                }
                let mut json = String::new();
                write::write_compact(&mut json, &value);
                text.push_str(&json);
            }
        }
    }
    evaluator.default_catalog = outer_catalog;
    evaluator.is_unvalidated = was_unvalidated;
    Ok(Value::Str(text.into_bump_str()))
}

/// Evaluates the arguments `decimals` and `grouping`.
fn eval_number_options<'s>(call: &mut Call<'_, 's>) -> Result<NumberFormat, CallError<'s>> {
    let decimals = call.eval_number_argument("decimals");
    // From v1 on, only `value` may be a numeric string.
    let is_string = decimals.is_some()
        && call.evaluator.protocol.is_v1()
        && call.arguments.str_at("decimals").is_some();
    if is_string || decimals.is_some_and(|decimals| !(0.0..=100.0).contains(&decimals)) {
        return Err(CallError::DecimalsOutOfRange);
    }
    let uses_grouping = match call.arguments.get("grouping") {
        Some(_) => coerce::to_boolean(&call.eval_argument("grouping")),
        None => true,
    };
    Ok(NumberFormat { decimal_count: decimals.map(|decimals| decimals as u8), uses_grouping })
}

pub(super) fn eval_format_number<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let number = call.eval_number_argument("value");
    let format = eval_number_options(call)?;
    let mut text = ArenaString::with_capacity_in(16, call.evaluator.arena);
    if let Some(number) = number {
        call.evaluator.environment.locale.write_number(&mut text, number, format);
    }
    Ok(Value::Str(text.into_bump_str()))
}

pub(super) fn eval_format_currency<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let amount = call.eval_number_argument("value");
    let currency_code = call.eval_text_argument("currency");
    let mut format = eval_number_options(call)?;
    // The protocol's renderers show two decimals even for a currency without a minor unit.
    format.decimal_count.get_or_insert(2);
    if currency_code.len() != 3 || !currency_code.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        let found = Value::Str(currency_code);
        call.report_argument_type("currency", found, ValueRequirement::CurrencyCode);
    }
    let mut text = ArenaString::with_capacity_in(16, call.evaluator.arena);
    if let Some(amount) = amount {
        let locale = &call.evaluator.environment.locale;
        locale.write_currency(&mut text, amount, &currency_code.to_uppercase(), format);
    }
    Ok(Value::Str(text.into_bump_str()))
}

pub(super) fn eval_pluralize<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let number = call.eval_number_argument("value");
    // A form for exactly 0, 1 or 2 is used even in a language that has no such category.
    let exact_form = match number {
        Some(0.0) => Some("zero"),
        Some(1.0) => Some("one"),
        Some(2.0) => Some("two"),
        _ => None,
    };
    let locale = &call.evaluator.environment.locale;
    let locale_form = number.map(|number| locale.get_plural_category(number));
    let mut forms = [exact_form, locale_form].into_iter().flatten();
    let form = forms.find(|form| call.arguments.get(form).is_some()).unwrap_or("other");
    Ok(Value::Str(call.eval_text_argument(form)))
}

pub(super) fn eval_index<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let index = call.evaluator.scope.index.ok_or(CallError::IndexOutsideTemplate)?;
    let offset = call.eval_number_argument("offset").unwrap_or(0.0);
    Ok(coerce::from_number(index as f64 + offset))
}
