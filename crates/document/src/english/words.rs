//! Lists of words. Those joined by `|` are parts of a pattern.

pub const NEAR_DAYS: &str =
    "(?:(?:next|last|this) )?(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|tomorrow|yesterday";
pub const STREET_WORDS: &str = "street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|way\
    |close|court|ct|place|square|terrace|parkway|highway|crescent|row|park|gardens|walk|quay";
pub const LEGAL_FORMS: &str = concat!(
    r"Ltd|Limited|LLC|LLP|Inc|Corp|Corporation|Co|PLC|plc|GmbH|AG|KG|S\.?A|SARL|SAS|S\.?L|S\.r\.l",
    r"|SpA|B\.?V|N\.?V|AB|A/S|S/B|S\.?p\.?A|Srl|AS|ApS|Oy|Pty|Pte|Pvt|Sdn|Bhd",
);
pub const BUILDING_WORDS: &str = "suite|floor|unit|lot|box|no";
pub const FLAT_LEADS: [&str; 4] = ["Flat ", "Unit ", "Suite ", "Apt"];
/// They mark the lines of a letterhead that are not its address.
pub const LETTERHEAD_WORDS: &str = "tel|phone|fax|e-?mail|reg|registration|company|co|vat|gst\
    |tax|id|invoice|receipt|date|bill|order|details|attn";

/// Each says that a value is missing.
pub const PLACEHOLDERS: [&str; 6] = ["n/a", "none", "tbd", "tbc", "unknown", "unassigned"];
/// After "not", these say that a value is missing. "Not started" is a value.
pub const UNSTATED: [&str; 16] = [
    "applicable", "available", "provided", "given", "stated", "specified", "listed", "known",
    "set", "assigned", "recorded", "supplied", "disclosed", "entered", "decided", "determined",
];
/// They tell the date at which something ends from that at which it starts.
pub const ENDS: [&str; 9] =
    ["due", "end", "expiry", "expiration", "closing", "deadline", "final", "last", "payment"];
pub const FIRST_NAMES: [&str; 3] = ["first name", "given name", "forename"];
pub const LAST_NAMES: [&str; 3] = ["last name", "family name", "surname"];
pub const ARTICLE_LEADS: [&str; 3] = ["the ", "a ", "an "];
pub const CONDITION_LEADS: [&str; 4] = ["whether ", "true if ", "true when ", "if "];
pub const QUESTION_LEADS: [&str; 6] = ["who ", "what ", "when ", "where ", "which ", "how "];

/// Entity types that are true of whatever a narrower one is true of.
pub const BROAD_TYPES: [&str; 5] = ["person", "organisation", "organization", "location", "place"];
pub const STARS: [&str; 2] = ["star", "stars"];
/// A level made of these alone says only how serious something is.
pub const DEGREES: [&str; 11] = [
    "none", "very", "lowest", "low", "normal", "medium", "moderate", "high", "highest", "urgent",
    "critical",
];
pub const DEGREE_SUBJECTS: [&str; 4] = ["priority", "urgency", "severity", "impact"];
