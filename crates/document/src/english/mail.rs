//! The set phrases of mail. Each is a part of a pattern.

/// The headers that a mail program shows.
pub const SHOWN_HEADERS: &str = "from|to|cc|bcc|reply-to|date|sent|subject|importance|attachments?";
pub const REPLY_SUBJECT: &str = r"subject:\s*(?:\[[^\]]*\]\s*)?re\s*:";
/// Alone on a line, each says that an earlier message follows.
pub const HISTORY_TITLES: &str = "original (?:message|appointment|e-?mail)|reply message\
    |(?:begin )?forwarded (?:message|e-?mail)(?: from .{1,80})?|previous messages?\
    |(?:please )?(?:reply|write|type your reply) above this line";
pub const ATTRIBUTION_START: &str = "on|at";
pub const ATTRIBUTION_END: &str = "wrote|writes";
pub const GREETINGS: &str = "hi|hello|hey|dear|good (?:morning|afternoon|evening)|greetings";
pub const CLOSINGS: &str = "(?:(?:with )?(?:kind|kindest|best|warm|warmest|many) )?\
    (?:regards|wishes|thanks)(?: again| in advance| so much| a lot)?\
    |thanks? (?:you )?(?:and|&) (?:best |kind )?regards|thank you(?: very much| in advance)?\
    |(?:yours )?(?:sincerely|faithfully|truly)(?: yours)?|yours|cheers|(?:all the )?best|warmly\
    |respectfully|cordially|br|rgds|thx";
pub const POSTSCRIPTS: &str = r"p\.?\s?p?\.?s|btw|edit|update|n\.?b";
/// What a mail program adds below a message.
pub const DEVICE_LINES: &str = "sent (?:from|via|with) (?:my (?:[a-z]+ ){0,2}(?:i?phone|ipad\
    |android|mobile|smartphone|tablet|device|galaxy|blackberry)|outlook|mail for|yahoo|gmail\
    |proton)|get outlook for";
/// A disclaimer opens with one of these, and holds one of the next.
pub const DISCLAIMER_STARTS: &str = "this (?:e-?mail|message|communication|transmission)\
    |the (?:information|contents?)|confidential|disclaimer|(?:legal |important |privacy )?notice\
    |important|privileged|if you (?:are not|have received|received)|please consider\
    |you are receiving|you received|to unsubscribe";
pub const DISCLAIMER_MARKS: &str = "intended (?:only |solely )?(?:for|recipient)|privileged\
    |(?:is|are|be|contains?) (?:strictly )?(?:private and )?confidential|in error|before printing\
    |for viruses|unsubscribe";
/// A note of these words alone only hands on what follows.
pub const HANDING_ON: [&str; 20] = [
    "fyi", "fya", "fwd", "fw", "forwarding", "forwarded", "see", "below", "please", "pls", "the",
    "this", "for", "your", "you", "to", "information", "attention", "email", "message",
];
