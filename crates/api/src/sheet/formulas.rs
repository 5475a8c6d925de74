//! Keeps a cell that is written for a spreadsheet from being run.

/// A spreadsheet would run a text that starts like a formula; an apostrophe keeps it text. Some
/// split at semicolons instead of commas, which starts a cell there too.
pub fn defused(cell: &str) -> String {
    let defuse = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        match start.starts_with(['=', '+', '-', '@']) && !is_negative_number(part.trim()) {
            true => format!("'{part}"),
            false => part.to_owned(),
        }
    };
    cell.split(';').map(defuse).collect::<Vec<_>>().join(";")
}

fn is_negative_number(text: &str) -> bool {
    text.strip_prefix('-').is_some_and(|digits| {
        digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && digits.replace([',', '.'], "").parse::<f64>().is_ok()
    })
}
