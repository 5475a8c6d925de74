//! Words as a scanner misreads them.

/// A longer word is still itself with one wrong letter. A shorter one is often another word.
const LEAST_FORGIVEN_LETTERS: usize = 7;
const LEAST_MISREAD_LETTERS: usize = 5;

/// One spelling for all the lower-case words that look alike in print.
pub fn silhouette(word: &str) -> String {
    let fold = |letter| match letter {
        '0' => 'o',
        '1' | 'i' => 'l',
        '5' => 's',
        '8' => 'b',
        other => other,
    };
    word.replace("rn", "m").replace("vv", "w").chars().map(fold).collect()
}

/// Whether two lower-case words are the same, or alike in print and too long to be so by chance.
pub fn looks_like(one: &str, other: &str) -> bool {
    let may_be_misread =
        one.len().min(other.len()) >= LEAST_MISREAD_LETTERS && one.len().abs_diff(other.len()) <= 1;
    one == other || (may_be_misread && silhouette(one) == silhouette(other))
}

/// Whether `read` is `word` with one letter in its middle wrong, lost or added.
pub fn is_slip_of(read: &str, word: &str) -> bool {
    let ends = |text: &str| (text.chars().next(), text.chars().next_back());
    word.len() >= LEAST_FORGIVEN_LETTERS
        && read.len().abs_diff(word.len()) <= 1
        && ends(read) == ends(word)
        && strsim::osa_distance(read, word) <= 1
}

/// A lower-case phrase with letters for the digits that stand between letters, as in "t0tal".
pub fn without_stray_digits(phrase: &str) -> String {
    let bytes = phrase.as_bytes();
    let is_letter = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    let mended = |(at, character): (usize, char)| match character {
        _ if at == 0 || !is_letter(at - 1) || !is_letter(at + 1) => character,
        '0' => 'o',
        '1' => 'l',
        '5' => 's',
        _ => character,
    };
    phrase.char_indices().map(mended).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misread_word_is_known_and_a_like_word_is_not() {
        assert_eq!(silhouette("lnv0ice"), silhouette("invoice"));
        assert!(looks_like("arnount", "amount") && !looks_like("mail", "mall"));
        assert!(is_slip_of("subtotl", "subtotal"));
        assert!(!is_slip_of("employee", "employer") && !is_slip_of("smart", "start"));
        assert_eq!(without_stray_digits("p0licy 10 of q1"), "policy 10 of q1");
    }
}
