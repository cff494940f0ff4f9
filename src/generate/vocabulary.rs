//! Sample text and numbers. A schema gives only a type, so the name of a property selects a value
//! that a reader would expect there.

use bumpalo::Bump;
use fastrand::Rng;

/// The subject of one response, which keeps its text coherent.
pub(super) struct Topic {
    /// The id of the surface, and the key of its data.
    pub name: &'static str,
    pub introduction: &'static str,
    titles: [&'static str; 4],
    sentences: [&'static str; 4],
    items: [&'static str; 6],
    labels: [&'static str; 5],
    /// The label of a button, and the name of its event.
    commands: [(&'static str, &'static str); 3],
}

#[rustfmt::skip]
pub(super) const TOPICS: [Topic; 6] = [
    Topic {
        name: "order",
        introduction: "Here is your order.",
        titles: ["Your order", "Delivery details", "Payment", "Frequently bought together"],
        sentences: ["Your parcel leaves the warehouse tomorrow.", "Delivery is free above 50 euros.", "You can return any item within 30 days.", "Two items are back in stock."],
        items: ["Desk lamp", "Wool blanket", "Espresso cups", "Notebook", "Cast iron pan", "Linen apron"],
        labels: ["Quantity", "Delivery address", "Voucher code", "Gift wrapping", "Total"],
        commands: [("Place order", "placeOrder"), ("Track parcel", "trackParcel"), ("Add to cart", "addToCart")],
    },
    Topic {
        name: "trip",
        introduction: "I found these options for your trip.",
        titles: ["Weekend in Lisbon", "Departures", "Where to stay", "Your itinerary"],
        sentences: ["The morning train takes just under three hours.", "Breakfast is included in the rate.", "Check-in opens a day before departure.", "Expect light rain on Saturday."],
        items: ["Lisbon", "Kyoto", "São Paulo", "Nairobi", "Kraków", "Vancouver"],
        labels: ["Destination", "Travellers", "Seat preference", "Flexible dates", "Budget"],
        commands: [("Book now", "bookTrip"), ("Change dates", "changeDates"), ("Save for later", "saveTrip")],
    },
    Topic {
        name: "report",
        introduction: "This is the summary for the quarter.",
        titles: ["Quarterly results", "Revenue by region", "Open invoices", "Forecast"],
        sentences: ["Revenue grew for the third quarter in a row.", "Four invoices are more than a month overdue.", "Support costs stayed within budget.", "The figures exclude tax."],
        items: ["North", "South", "Online", "Retail", "Wholesale", "Partners"],
        labels: ["Period", "Region", "Growth", "Include refunds", "Target"],
        commands: [("Export", "exportReport"), ("Refresh", "refreshReport"), ("Share", "shareReport")],
    },
    Topic {
        name: "recipe",
        introduction: "Try this for dinner.",
        titles: ["Tonight's menu", "Ingredients", "Preparation", "Nutrition"],
        sentences: ["Simmer for twenty minutes, stirring now and then.", "It keeps for three days in the fridge.", "Toast the spices before you grind them.", "Serve with rice or flatbread."],
        items: ["Red lentils", "Crème fraîche", "Ginger", "Spinach", "Lime", "Smoked paprika"],
        labels: ["Servings", "Cooking time", "Vegetarian", "Allergies", "Difficulty"],
        commands: [("Start cooking", "startCooking"), ("Add to list", "addIngredients"), ("Rate recipe", "rateRecipe")],
    },
    Topic {
        name: "ticket",
        introduction: "These tickets need your attention.",
        titles: ["Support queue", "Recent activity", "Service status", "Ticket details"],
        sentences: ["The customer replied an hour ago.", "A fix is scheduled for the next release.", "All systems are operating normally.", "Attach a screenshot if you have one."],
        items: ["Login fails", "Slow search", "Missing invoice", "Broken link", "Password reset", "Sync conflict"],
        labels: ["Priority", "Assignee", "Notify me", "Summary", "Time spent"],
        commands: [("Resolve", "resolveTicket"), ("Assign to me", "assignTicket"), ("Reply", "sendReply")],
    },
    Topic {
        name: "workout",
        introduction: "Your plan for the week is ready.",
        titles: ["This week", "Personal records", "Today's session", "Recovery"],
        sentences: ["You ran further than in any week this year.", "Rest for ninety seconds between sets.", "Warm up for ten minutes first.", "Thursday is a rest day."],
        items: ["Easy run", "Rowing", "Squats", "Swimming", "Yoga", "Hill sprints"],
        labels: ["Distance", "Duration", "Intensity", "Daily reminder", "Goal"],
        commands: [("Start session", "startSession"), ("Log result", "logResult"), ("Skip today", "skipSession")],
    },
];

const COLORS: [&str; 4] = ["#1A73E8", "#188038", "#D93025", "#5F6368"];
const ICONS: [&str; 4] = ["info", "check", "star", "search"];

/// Where a value goes.
#[derive(Clone, Copy)]
pub(super) struct ValueContext<'a> {
    /// The property or argument.
    pub name: &'a str,
    /// The component, function or property that has it.
    pub owner: &'a str,
}

impl ValueContext<'_> {
    /// Returns whether the last word of `name` is one of `words`, in any case.
    pub fn ends_with_any(self, words: &[&str]) -> bool {
        let start = self.name.rfind(|it: char| it.is_ascii_uppercase() || it == '_').unwrap_or(0);
        let last_word = self.name[start..].trim_prefix('_');
        words.iter().any(|word| word.eq_ignore_ascii_case(last_word))
    }

    /// Returns whether the user's input is written to this property.
    pub fn is_input(self) -> bool {
        matches!(self.name, "value" | "checked" | "selected" | "selections" | "selectedValues")
    }
}

/// Returns one of `items`, which must not be empty.
pub(super) fn choose_item<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    // A range of `usize` would give other numbers on a 32-bit machine.
    items[rng.u32(..items.len() as u32) as usize]
}

impl Topic {
    pub fn choose_text<'a>(&self, arena: &'a Bump, rng: &mut Rng, at: ValueContext<'_>) -> &'a str {
        let is_named = |words: &[&str]| at.ends_with_any(words);
        match (at.owner, at.name) {
            (_, "svgPath") => return "M4 4h16v16H4z",
            ("context", "key") => return "selection",
            ("formatDate", "format") => return choose_item(rng, &["MMM d, yyyy", "EEEE, d MMMM"]),
            (_, "text") if rng.bool() => return choose_item(rng, &self.titles),
            _ => {}
        }
        let is_limit_or_value = matches!(at.name, "value" | "min" | "max");
        if is_named(&["date"]) || (is_limit_or_value && at.owner.contains("Date")) {
            let format = if at.owner.contains("Time") { "date-time" } else { "date" };
            return format_sample(arena, rng, format, at).unwrap_or_default();
        }
        let format = if is_named(&["url", "uri", "src", "href", "link", "image", "avatar"]) {
            "uri"
        } else if is_named(&["time"]) || (is_limit_or_value && at.owner.starts_with("Time")) {
            "time"
        } else if is_named(&["email"]) {
            "email"
        } else {
            ""
        };
        if let Some(text) = format_sample(arena, rng, format, at) {
            return text;
        }
        let samples: &[&str] = if is_named(&["title", "heading", "headline", "header"]) {
            &self.titles
        } else if is_named(&["text", "description", "content", "message", "subtitle", "body"]) {
            &self.sentences
        } else if is_named(&["label", "placeholder", "hint", "tooltip"]) && at.owner != "options" {
            &self.labels
        } else if is_named(&["color"]) {
            &COLORS
        } else if is_named(&["icon"]) {
            &ICONS
        } else if is_named(&["currency"]) {
            &["USD", "EUR", "JPY"]
        } else if is_named(&["pattern", "regexp", "regex"]) {
            &["^[A-Za-z ]+$", "^.{2,40}$"]
        } else {
            &self.items
        };
        choose_item(rng, samples)
    }

    /// Returns the event name or the label of the command `index`, if `at` is one of the two.
    pub fn find_command_text(&self, index: usize, at: ValueContext<'_>) -> Option<&'static str> {
        let (label, event_name) = self.commands[index % self.commands.len()];
        match (at.owner, at.name) {
            ("event" | "action", "name") => Some(event_name),
            ("Button", "text" | "label" | "labelText") => Some(label),
            _ => None,
        }
    }

    pub fn choose_label(&self, rng: &mut Rng) -> &'static str {
        choose_item(rng, &self.labels)
    }
}

/// Returns a string of the JSON Schema `format`, or `None` if there is no sample for it.
pub(super) fn format_sample<'a>(
    arena: &'a Bump,
    rng: &mut Rng,
    format: &str,
    at: ValueContext<'_>,
) -> Option<&'a str> {
    // The years keep a value between its limits.
    let year = if at.name.starts_with("min") {
        2025
    } else if at.name.starts_with("max") {
        2027
    } else {
        2026
    };
    let text = match format {
        "date" | "date-time" => {
            let time = if format == "date" { "" } else { "T09:30:00Z" };
            let month = rng.u8(1..=12);
            bumpalo::format!(in arena, "{}-{:02}-{:02}{}", year, month, rng.u8(1..=28), time)
        }
        "time" => bumpalo::format!(in arena, "{:02}:30:00Z", rng.u8(6..22)),
        "uri" => bumpalo::format!(in arena, "https://example.com/media/{}", rng.u16(100..1000)),
        "email" => bumpalo::format!(in arena, "user{}@example.com", rng.u8(1..100)),
        _ => return None,
    };
    Some(text.into_bump_str())
}

/// Returns a whole number. One for a minimum is below, and one for a maximum above, any other.
pub(super) fn choose_number(rng: &mut Rng, at: ValueContext<'_>) -> i64 {
    if at.name.starts_with("min") {
        rng.i64(0..=1)
    } else if at.name.starts_with("max") {
        choose_item(rng, &[100, 120, 200])
    } else if at.ends_with_any(&["decimals", "step", "steps", "rows", "columns", "level", "weight"])
    {
        rng.i64(1..=3)
    } else if at.ends_with_any(&["width", "height"]) {
        rng.i64(2..=8) * 60
    } else {
        rng.i64(2..100)
    }
}
