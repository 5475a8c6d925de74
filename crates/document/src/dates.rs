//! Whether two spellings mean one day.

use crate::english::words::MONTH;

/// The year as it is written, if it is; the month; and the day.
type Day = (Option<u32>, u32, u32);

/// A year of two digits may be of any century.
fn agree(left: &Day, right: &Day) -> bool {
    let is_short = [left, right].iter().any(|day| day.0.is_some_and(|year| year < 100));
    let compared = |&(year, month, day): &Day| {
        (year.map(|year| if is_short { year % 100 } else { year }), month, day)
    };
    compared(left) == compared(right)
}

/// What a date could mean: two days for `03/04/2027`, with the day-first one first.
fn readings(written: &str) -> Vec<Day> {
    let written = written.to_lowercase();
    let digits: Vec<&str> =
        written.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let numbers: Vec<u32> = digits.iter().filter_map(|part| part.parse().ok()).collect();
    let month = MONTH
        .split('|')
        .filter(|name| name.len() >= 3 && !name.starts_with("tember"))
        .position(|name| written.contains(&name[..3]));
    let days = match (month.map(|index| index as u32 + 1), &numbers[..]) {
        (Some(month), &[day]) => vec![(None, month, day)],
        (Some(month), &[day, last]) => vec![(Some(last), month, day)],
        (None, &[first, month, day]) if digits[0].len() == 4 => vec![(Some(first), month, day)],
        (None, &[first, second, last]) => {
            vec![(Some(last), second, first), (Some(last), first, second)]
        }
        _ => Vec::new(),
    };
    days.into_iter()
        .filter(|(_, month, day)| (1..=12).contains(month) && (1..=31).contains(day))
        .collect()
}

/// `None` unless both are dates. Two ambiguous dates must agree as they are written.
pub fn are_same_day(left: &str, right: &str) -> Option<bool> {
    match (&readings(left)[..], &readings(right)[..]) {
        ([], _) | (_, []) => None,
        ([left, _], [right, _]) => Some(agree(left, right)),
        (left, right) => Some(left.iter().any(|day| right.iter().any(|other| agree(day, other)))),
    }
}

#[cfg(test)]
mod tests {
    use super::are_same_day;

    #[test]
    fn spellings_of_one_day_match() {
        for written in ["14 December 2027", "Dec. 14th, 2027", "14/12/27", "12/14/2027"] {
            assert_eq!(are_same_day(written, "2027-12-14"), Some(true), "{written}");
        }
        assert_eq!(are_same_day("03/04/2027", "04/03/2027"), Some(false));
        assert_eq!(are_same_day("14 December", "2027-12-14"), Some(false));
        assert_eq!(are_same_day("14/03/85", "1985-03-14"), Some(true));
        assert_eq!(are_same_day("14/03/2085", "1985-03-14"), Some(false));
        assert_eq!(are_same_day("soon", "2027-12-14"), None);
    }
}
