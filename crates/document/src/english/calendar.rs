//! The words of dates and times.

pub const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
];
pub const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Shortened names that are longer than three letters.
pub const LONG_ABBREVIATIONS: [&str; 4] = ["sept", "tues", "thur", "thurs"];
/// In lower case, beside a number, these months are more often verbs.
pub const VERB_MONTHS: [&str; 2] = ["may", "mar"];
pub const ORDINALS: [&str; 20] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth",
    "eighteenth", "nineteenth", "twentieth",
];
pub const THIRTIETH: &str = "thirtieth";
pub const ORDINAL_TENS: [(&str, u32); 2] = [("twenty", 20), ("thirty", 30)];
pub const ORDINAL_ENDINGS: [&str; 4] = ["st", "nd", "rd", "th"];
pub const BEFORE_DAY: &str = "the ";
pub const BEFORE_MONTH: [&str; 2] = [" day of", " of"];
pub const BEFORE_YEAR: [&str; 4] = ["a.d. ", "in the year of our lord ", "in the year ", "of "];
/// Between the two ends of a range.
pub const UNTIL: [&str; 5] = ["to", "until", "till", "through", "thru"];
pub const BEFORE_CLOCK: [&str; 5] = ["at", "by", "from", "before", "@"];
pub const CLOCK_KEYS: [&str; 3] = ["time:", "time :", "time"];
pub const DAY_AFTER_CLOCK: &str = "on";

/// With the hours that each adds to a clock of twelve.
pub const HALVES_OF_DAY: [(&str, u32); 11] = [
    ("am", 0),
    ("pm", 12),
    ("a.m.", 0),
    ("p.m.", 12),
    ("a.m", 0),
    ("p.m", 12),
    ("in the morning", 0),
    ("in the afternoon", 12),
    ("in the evening", 12),
    ("noon", 12),
    ("midnight", 0),
];
pub const NAMED_HOURS: [(&str, u32); 3] = [("noon", 12), ("midday", 12), ("midnight", 0)];
pub const ON_THE_HOUR: [&str; 2] = ["o'clock", "o’clock"];
/// With the minutes from the hour that follows.
pub const PARTS_OF_HOUR: [(&str, i32); 3] =
    [("half past ", 30), ("quarter past ", 15), ("quarter to ", -15)];
pub const AFTER_FULL_CLOCK: [&str; 3] = ["hours", "hrs", "h"];

/// Minutes east of Greenwich.
pub const ZONES: [(&str, i32); 31] = [
    ("UTC", 0),
    ("GMT", 0),
    ("WET", 0),
    ("WEST", 60),
    ("BST", 60),
    ("CET", 60),
    ("CEST", 120),
    ("EET", 120),
    ("EEST", 180),
    ("SAST", 120),
    ("MSK", 180),
    ("IST", 330),
    ("SGT", 480),
    ("HKT", 480),
    ("AWST", 480),
    ("JST", 540),
    ("KST", 540),
    ("AEST", 600),
    ("AEDT", 660),
    ("NZST", 720),
    ("NZDT", 780),
    ("BRT", -180),
    ("EST", -300),
    ("EDT", -240),
    ("CST", -360),
    ("CDT", -300),
    ("MST", -420),
    ("MDT", -360),
    ("PST", -480),
    ("PDT", -420),
    ("HST", -600),
];
/// Each also names a zone in another part of the world.
pub const SHARED_ZONES: [&str; 2] = ["IST", "CST"];
/// Zones whose offset depends on the season, with their POSIX rules.
pub const SEASONAL_ZONES: [([&str; 2], &str); 4] = [
    (["ET", "Eastern Time"], "EST5EDT,M3.2.0,M11.1.0"),
    (["CT", "Central Time"], "CST6CDT,M3.2.0,M11.1.0"),
    (["MT", "Mountain Time"], "MST7MDT,M3.2.0,M11.1.0"),
    (["PT", "Pacific Time"], "PST8PDT,M3.2.0,M11.1.0"),
];

/// Patterns for what shows that a text comes from where the day is written first, or the month.
pub const DAY_FIRST_SIGNS: &str = "[£€₹]|\\b(?:GBP|EUR|CHF|AUD|NZD|INR|MYR|SGD|AED|RM|Rs|VAT\
    |GSTIN|ABN|IBAN|GmbH|Pty|Bhd|BHD|United Kingdom|Australia|India|Ireland)\\b\
    |\\+(?:[34][0-9]|6[0145]|91)|\\b[A-Z]{1,2}[0-9][0-9A-Z]? [0-9][A-Z]{2}\\b";
pub const MONTH_FIRST_SIGNS: &str = "\\b(?:A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA\
    |M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]),? [0-9]{5}\\b\
    |\\b(?:USA|United States|SSN|EIN|[Ss]ales [Tt]ax|[ECP][SD]T)\\b|\\([2-9][0-9]{2}\\) [0-9]{3}-";
