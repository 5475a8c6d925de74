//! Tells a text that is a CSV or TSV table from prose.

/// The delimiter, if a header and every row below it have the same number of them.
pub fn delimiter(text: &str) -> Option<char> {
    let rows = || text.lines().filter(|line| !line.trim().is_empty());
    let header = rows().next().filter(|_| rows().nth(1).is_some())?;
    ['\t', ';', ','].into_iter().find(|&delimiter| {
        let count = |row: &str| -> usize {
            row.split('"').step_by(2).map(|unquoted| unquoted.matches(delimiter).count()).sum()
        };
        let is_name = |name: &str| name.contains(char::is_alphabetic) && !name.starts_with(' ');
        count(header) > 0
            && header.split(delimiter).all(is_name)
            && rows().all(|row| count(row) == count(header))
    })
}
