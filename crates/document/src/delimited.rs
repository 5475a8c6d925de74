//! Tells a text that is a CSV or TSV table from prose.

/// The delimiter, if a header and every row below it have the same number of cells.
pub fn delimiter(text: &str) -> Option<char> {
    let first_line = text.trim_start().lines().next()?;
    let is_delimiter = |&delimiter: &u8| {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        let mut rows = (builder.from_reader(text.as_bytes()).into_records())
            .map_while(Result::ok)
            .filter(|row| row.len() > 1 || !row.as_slice().trim().is_empty())
            .peekable();
        let is_name = |name: &str| name.contains(char::is_alphabetic) && !name.starts_with(' ');
        let header = rows.next().filter(|header| header.len() > 1 && header.iter().all(is_name));
        header.is_some_and(|header| {
            rows.peek().is_some() && rows.all(|row| row.len() == header.len())
        })
    };
    let mut present = b"\t;,".iter().copied().filter(|byte| first_line.as_bytes().contains(byte));
    present.find(is_delimiter).map(char::from)
}
