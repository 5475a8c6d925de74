//! The words of numbers, money and measures.

pub const NUMBER_WORDS: [&str; 21] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen",
    "nineteen", "twenty",
];
pub const TENS_WORDS: [&str; 7] =
    ["thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
pub const HUNDRED: &str = "hundred";
pub const AND: &str = "and";
pub const BETWEEN: &str = "between";
pub const POINT: &str = " point";
/// Each stands for a number only before a multiplier.
pub const INDEFINITE_NUMBERS: [(&str, f64); 3] =
    [("half a", 0.5), ("a quarter of a", 0.25), ("a", 1.0)];
pub const ADDED_PARTS: [(&str, f64); 3] =
    [(" and a half", 0.5), (" and a quarter", 0.25), (" and three quarters", 0.75)];
pub const DENOMINATORS: [(&str, f64); 7] = [
    ("-half", 2.0),
    (" half", 2.0),
    ("-third", 3.0),
    ("-thirds", 3.0),
    (" thirds", 3.0),
    ("-quarter", 4.0),
    ("-quarters", 4.0),
];
pub const CENTURIES: [(&str, u32); 2] = [("nineteen ", 1900), ("twenty ", 2000)];
pub const MILLENNIUM: (&str, u32) = ("two thousand", 2000);
pub const MINUS_WORDS: [&str; 2] = ["minus ", "negative "];
/// After these, "minus" is a sign and no subtraction.
pub const BEFORE_MINUS: [&str; 6] = ["is", "was", "of", "to", "at", "be"];
/// After these, "1/2" is a page or a date.
pub const BEFORE_NO_FRACTION: [&str; 9] =
    ["page", "p", "pg", "part", "step", "on", "due", "date", "until"];
pub const PERCENT_WORDS: [&str; 5] = ["%", "％", "percent", "per cent", "pct"];

pub const MULTIPLIERS: [(&str, f64); 26] = [
    ("dozen", 12.0),
    (HUNDRED, 1e2),
    ("thousand", 1e3),
    ("lakh", 1e5),
    ("lakhs", 1e5),
    ("lac", 1e5),
    ("lacs", 1e5),
    ("lpa", 1e5),
    ("million", 1e6),
    ("millions", 1e6),
    ("mn", 1e6),
    ("mln", 1e6),
    ("mio.", 1e6),
    ("mio", 1e6),
    ("crore", 1e7),
    ("crores", 1e7),
    ("billion", 1e9),
    ("billions", 1e9),
    ("bn", 1e9),
    ("bln", 1e9),
    ("trillion", 1e12),
    ("trn", 1e12),
    ("千", 1e3),
    ("万", 1e4),
    ("億", 1e8),
    ("亿", 1e8),
];
/// They multiply only money, and only in lower case.
pub const MONEY_MULTIPLIERS: [(&str, f64); 5] =
    [("grand", 1e3), ("mil", 1e6), ("mill", 1e6), ("bil", 1e9), ("tn", 1e12)];
/// Near these, "4K" is no four thousand.
pub const NEAR_NO_THOUSAND: [&str; 22] = [
    "display", "screen", "monitor", "tv", "video", "resolution", "uhd", "hdr", "hd", "camera",
    "hdmi", "oled", "gold", "karat", "race", "run", "seat", "apt", "apartment", "flat", "room",
    "gate",
];
/// Near these, the "m" of "5m" is a million.
pub const NEAR_MILLION: [&str; 31] = [
    "salary", "income", "loan", "investment", "debt", "revenue", "turnover", "budget", "funding",
    "valuation", "sales", "profit", "raised", "amount", "worth", "population", "people", "users",
    "customers", "subscribers", "followers", "views", "visitors", "downloads", "shares", "units",
    "copies", "records", "rows", "members", "tonnes",
];
/// Near these, it is a metre.
pub const NEAR_METRE: [&str; 20] = [
    "length", "long", "height", "high", "tall", "width", "wide", "depth", "deep", "distance",
    "away", "cable", "size", "dimensions", "x", "radius", "diameter", "altitude", "elevation",
    "range",
];
/// Near these, pounds are no money.
pub const NEAR_WEIGHT: [&str; 7] =
    ["weight", "weighs", "weighed", "weighing", "weigh", "mass", "ounces"];

pub const DOLLARS: &str = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP";
pub const RUPEES: &str = "INR PKR LKR NPR";
/// With the ISO codes that each may mean.
pub const CURRENCY_NAMES: [(&str, &str); 26] = [
    ("us dollars", "USD"),
    ("u.s. dollars", "USD"),
    ("canadian dollars", "CAD"),
    ("australian dollars", "AUD"),
    ("dollars", DOLLARS),
    ("dollar", DOLLARS),
    ("bucks", DOLLARS),
    ("euros", "EUR"),
    ("euro", "EUR"),
    ("pounds sterling", "GBP"),
    ("pounds", "GBP"),
    ("pound", "GBP"),
    ("quid", "GBP"),
    ("rupees", RUPEES),
    ("yen", "JPY"),
    ("yuan", "CNY"),
    ("swiss francs", "CHF"),
    ("francs", "CHF"),
    ("pesos", "MXN ARS CLP COP PHP"),
    ("ringgit", "MYR"),
    ("dirhams", "AED"),
    ("kronor", "SEK"),
    ("kroner", "NOK DKK"),
    ("zloty", "PLN"),
    ("baht", "THB"),
    ("naira", "NGN"),
];
const WITH_CENTS: &str = "USD CAD AUD NZD SGD HKD EUR ZAR";
/// Each is a hundredth of these currencies.
pub const HUNDREDTHS: [(&str, &str); 5] = [
    ("¢", WITH_CENTS),
    ("cents", WITH_CENTS),
    ("cent", WITH_CENTS),
    ("pence", "GBP"),
    ("paise", RUPEES),
];
/// The same, but only when they touch a small number.
pub const SHORT_HUNDREDTHS: [(&str, &str); 2] = [("p", "GBP"), ("c", WITH_CENTS)];

/// What each unit measures, its size in the first unit of that, and its spellings. A name of three
/// letters or more may take an "s".
pub const UNITS: [(&str, f64, &[&str]); 47] = [
    ("time", 1.0, &["second", "sec"]),
    ("time", 1e-3, &["millisecond", "ms"]),
    ("time", 60.0, &["minute", "min"]),
    ("time", 3600.0, &["hour", "hrs", "hr", "h"]),
    ("time", 86_400.0, &["day", "calendar day"]),
    ("time", 604_800.0, &["week", "wks", "calendar week"]),
    ("months", 1.0, &["month", "calendar month"]),
    ("months", 12.0, &["year", "yrs", "yr", "calendar year"]),
    ("working time", 1.0, &["business hour", "working hour"]),
    ("working days", 1.0, &["business day", "working day"]),
    ("nights", 1.0, &["night"]),
    ("mass", 1.0, &["gram", "g"]),
    ("mass", 1e-6, &["microgram", "mcg", "µg", "μg"]),
    ("mass", 1e-3, &["milligram", "mg"]),
    ("mass", 1e3, &["kilogram", "kilo", "kgs", "kg"]),
    ("mass", 1e6, &["tonne"]),
    ("mass", 28.349_523_125, &["ounce", "oz"]),
    ("mass", 453.592_37, &["pound", "lbs", "lb"]),
    ("volume", 1.0, &["litre", "liter", "l", "L"]),
    ("volume", 1e-3, &["millilitre", "milliliter", "ml"]),
    ("volume", 1e3, &["m³", "m3"]),
    ("gallons", 1.0, &["gallon", "gal"]),
    ("cups", 1.0, &["cup"]),
    ("area", 1.0, &["m²", "m2", "sqm", "sq m", "square metre", "square meter"]),
    ("area", 0.092_903_04, &["ft²", "sqft", "sq ft", "square feet"]),
    ("length", 1.0, &["metre", "meter", "m"]),
    ("length", 1e-3, &["millimetre", "millimeter", "mm"]),
    ("length", 1e-2, &["centimetre", "centimeter", "cm"]),
    ("length", 1e3, &["kilometre", "kilometer", "km"]),
    ("length", 0.0254, &["inches", "inch", "in", "″"]),
    ("length", 0.3048, &["feet", "foot", "ft", "′"]),
    ("length", 1609.344, &["mile"]),
    ("kilobytes", 1.0, &["KB"]),
    ("megabytes", 1.0, &["MB"]),
    ("gigabytes", 1.0, &["GB"]),
    ("terabytes", 1.0, &["TB"]),
    ("celsius", 1.0, &["°C", "° C", "℃"]),
    ("fahrenheit", 1.0, &["°F", "° F", "℉"]),
    ("power", 1.0, &["watt", "W"]),
    ("power", 1e3, &["kW"]),
    ("energy", 1.0, &["kWh"]),
    ("energy", 1e3, &["MWh"]),
    ("voltage", 1.0, &["volt", "V"]),
    ("share", 1.0, &["basis point", "bps"]),
    ("share", 10.0, &["‰"]),
    ("international units", 1.0, &["IU"]),
    ("units", 1.0, &["unit"]),
];
/// A unit that is far more often a preposition.
pub const INCH: &str = "in";
pub const POUND: &str = "pound";
