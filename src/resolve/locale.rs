//! Locale-dependent formatting of numbers, currency, plurals and dates, with ICU4X's copy of CLDR.

use fixed_decimal::{Decimal, FloatPrecision, Sign, SignedRoundingMode, UnsignedRoundingMode};
use icu_datetime::fieldsets::enums::CompositeDateTimeFieldSet;
use icu_datetime::input::{Date, DateTime, Time};
use icu_datetime::pattern::{DateTimePattern, FixedCalendarDateTimeNames};
use icu_decimal::options::GroupingStrategy;
use icu_decimal::{AbstractFormatter, DecimalFormatter};
use icu_experimental::dimension::currency::CurrencyType;
use icu_experimental::dimension::provider::currency::essentials::CurrencyEssentialsV1;
use icu_experimental::dimension::provider::currency::symbols::CurrencySymbolsV1;
use icu_experimental::provider::Baked;
use icu_locale_core::preferences::LocalePreferences;
use icu_plurals::{PluralCategory, PluralRules};
use icu_provider::prelude::*;
use std::sync::OnceLock;
use writeable::{TryWriteable, Writeable};

/// How many currencies keep their symbol. Loading one takes longer than formatting an amount.
const CACHED_SYMBOL_COUNT: usize = 16;

/// `None` for a currency that has no symbol.
type CurrencySymbol = Option<DataPayload<CurrencySymbolsV1>>;

/// The error for a locale tag that is malformed or unknown.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a known locale; use a BCP 47 tag such as en-US, de or pt-BR")]
pub struct LocaleError(String);

#[derive(Clone, Copy)]
pub(super) struct NumberFormat {
    /// The exact number of fraction digits. `None` means up to three.
    pub decimal_count: Option<u8>,
    pub uses_grouping: bool,
}

pub(super) struct Locale {
    pub tag: String,
    data_locale: DataLocale,
    /// Without grouping, and with it.
    number_formatters: [DecimalFormatter; 2],
    plural_rules: PluralRules,
    currency_patterns: DataPayload<CurrencyEssentialsV1>,
    /// The symbols of the first currencies that were formatted.
    currency_symbols: [OnceLock<(CurrencyType, CurrencySymbol)>; CACHED_SYMBOL_COUNT],
    /// Abbreviated and in full, from January.
    pub month_names: [Vec<String>; 2],
    /// Abbreviated and in full, from Monday.
    pub weekday_names: [Vec<String>; 2],
    /// AM and PM.
    pub day_period_names: Vec<String>,
}

impl Locale {
    pub fn new(tag: &str) -> Result<Locale, LocaleError> {
        Locale::load_data(tag).ok_or_else(|| LocaleError(tag.into()))
    }

    fn load_data(tag: &str) -> Option<Locale> {
        let locale: icu_locale_core::Locale = tag.replace('_', "-").parse().ok()?;
        let build_formatter = |grouping: GroupingStrategy| {
            DecimalFormatter::try_new((&locale).into(), grouping.into()).ok()
        };
        // 2024 began on a Monday.
        let format_months =
            |pattern| format_names(&locale, pattern, (1..=12).map(|month| (month, 1, 0)));
        let format_weekdays =
            |pattern| format_names(&locale, pattern, (1..=7).map(|day| (1, day, 0)));
        let data_locale = CurrencyEssentialsV1::make_locale(LocalePreferences::from(&locale));
        let request = DataRequest {
            id: DataIdentifierBorrowed::for_locale(&data_locale),
            ..Default::default()
        };
        let loaded = Locale {
            tag: locale.to_string(),
            number_formatters: [
                build_formatter(GroupingStrategy::Never)?,
                build_formatter(GroupingStrategy::Auto)?,
            ],
            plural_rules: PluralRules::try_new_cardinal((&locale).into()).ok()?,
            currency_patterns: Baked.load(request).ok()?.payload,
            currency_symbols: Default::default(),
            month_names: [format_months("MMM")?, format_months("MMMM")?],
            weekday_names: [format_weekdays("E")?, format_weekdays("EEEE")?],
            day_period_names: format_names(&locale, "a", [(1, 1, 9), (1, 1, 15)].into_iter())?,
            data_locale,
        };
        // A language that CLDR lacks falls back to its root, whose months have no names.
        (loaded.month_names[1][0] != "M01").then_some(loaded)
    }

    pub fn write_number(&self, out: &mut impl std::fmt::Write, number: f64, format: NumberFormat) {
        let formatter = &self.number_formatters[usize::from(format.uses_grouping)];
        _ = formatter.format(&round_to_decimal(number, format.decimal_count)).write_to(out);
    }

    /// ICU4X's own currency formatter has no option for fraction digits, so this uses its patterns.
    pub fn write_currency(
        &self,
        out: &mut impl std::fmt::Write,
        number: f64,
        currency_code: &str,
        format: NumberFormat,
    ) {
        let symbol = self.find_currency_symbol(currency_code);
        let (symbol, starts_with_letter, ends_with_letter) =
            match symbol.as_ref().map(DataPayload::get) {
                Some(symbol) => {
                    (symbol.as_str(), symbol.starts_with_letter(), symbol.ends_with_letter())
                }
                None => (currency_code, true, true),
            };
        let mut amount = round_to_decimal(number, format.decimal_count);
        let patterns = self.currency_patterns.get();
        let sign = std::mem::replace(&mut amount.sign, Sign::None);
        let (pattern, sign) = match patterns.get_negative(starts_with_letter, ends_with_letter) {
            Some(negative) if sign == Sign::Negative => (negative, Sign::None),
            _ => (patterns.get_positive(starts_with_letter, ends_with_letter), sign),
        };
        let formatter = &self.number_formatters[usize::from(format.uses_grouping)];
        let unsigned = pattern.interpolate((formatter.format(&amount), symbol));
        _ = AbstractFormatter::format_sign(formatter, unsigned, sign).write_to(out);
    }

    fn find_currency_symbol(&self, currency_code: &str) -> CurrencySymbol {
        let currency = CurrencyType::try_from_str(currency_code).ok()?;
        for slot in &self.currency_symbols {
            let (cached_currency, symbol) =
                slot.get_or_init(|| (currency, self.load_currency_symbol(currency)));
            if *cached_currency == currency {
                return symbol.clone();
            }
        }
        self.load_currency_symbol(currency)
    }

    fn load_currency_symbol(&self, currency: CurrencyType) -> CurrencySymbol {
        let mut buffer = Default::default();
        let attributes =
            CurrencySymbolsV1::make_attributes(currency, CurrencySymbolsV1::SHORT, &mut buffer);
        let id =
            DataIdentifierBorrowed::for_marker_attributes_and_locale(attributes, &self.data_locale);
        // Many currencies have no symbol, and a debug build of ICU4X would print each miss.
        let mut metadata = DataRequestMetadata::default();
        metadata.silent = true;
        Some(Baked.load(DataRequest { id, metadata }).ok()?.payload)
    }

    /// Returns the name of the CLDR plural category of `number`.
    pub fn get_plural_category(&self, number: f64) -> &'static str {
        match self.plural_rules.category_for(&round_to_decimal(number, None)) {
            PluralCategory::Zero => "zero",
            PluralCategory::One => "one",
            PluralCategory::Two => "two",
            PluralCategory::Few => "few",
            PluralCategory::Many => "many",
            PluralCategory::Other => "other",
        }
    }
}

/// Formats each month, day and hour in `date_times`, in the year 2024, with `pattern`.
fn format_names(
    locale: &icu_locale_core::Locale,
    pattern: &str,
    date_times: impl Iterator<Item = (u8, u8, u8)>,
) -> Option<Vec<String>> {
    let pattern: DateTimePattern = pattern.parse().ok()?;
    let mut names =
        FixedCalendarDateTimeNames::<_, CompositeDateTimeFieldSet>::try_new(locale.into()).ok()?;
    let formatter = names.include_for_pattern(&pattern).ok()?;
    let format_name = |(month, day, hour)| {
        let date = Date::try_new_gregorian(2024, month, day).ok()?;
        let date_time = DateTime { date, time: Time::try_new(hour, 0, 0, 0).ok()? };
        Some(formatter.format(&date_time).try_write_to_string().ok()?.into_owned())
    };
    date_times.map(format_name).collect()
}

/// Rounds halves away from zero, as browsers do.
fn round_to_decimal(number: f64, decimal_count: Option<u8>) -> Decimal {
    let mut decimal = Decimal::try_from_f64(number, FloatPrecision::RoundTrip).unwrap_or_default();
    let position = -i16::from(decimal_count.unwrap_or(3));
    decimal
        .round_with_mode(position, SignedRoundingMode::Unsigned(UnsignedRoundingMode::HalfExpand));
    match decimal_count {
        Some(_) => decimal.absolute.pad_end(position),
        None => decimal.absolute.trim_end(),
    }
    decimal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbol_does_not_depend_on_earlier_currencies() {
        let format_amount = |locale: &Locale, code: &str| {
            let mut text = String::new();
            let format = NumberFormat { decimal_count: Some(0), uses_grouping: true };
            locale.write_currency(&mut text, 1.0, code, format);
            text
        };
        let locale = Locale::new("en-US").unwrap();
        assert_eq!(format_amount(&locale, "USD"), "$1");
        for letter in ('A'..='Z').take(CACHED_SYMBOL_COUNT) {
            let code = format!("QQ{letter}");
            assert!(format_amount(&locale, &code).starts_with(&code));
        }
        assert_eq!(format_amount(&locale, "EUR"), "€1");
        assert_eq!(format_amount(&locale, "USD"), "$1");
    }
}
