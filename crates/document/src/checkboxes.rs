//! A form's checkboxes and radio buttons, with their labels and the questions that they answer.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Match, Regex};

use crate::english::answers::bare_answer;
use crate::layout::without_bullet;
use crate::{COLUMN_GAP, pattern, range_of};

/// Two spaces inside a box have become a gap between columns.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let inside = r"(?: \| | ?[xX✓✔✗✘×√*•●] ?|[ _]{0,3})";
    let signs = r"[☒☑✓✔✅🗹🗷⊠■◼●◉⦿🔘☐□◻⬜❑❏○◯⚪✗✘❌]\u{fe0f}?";
    pattern(&format!(r"\[{inside}\]|\({inside}\)|{signs}"))
});
const EMPTY_SIGNS: &str = "☐□◻⬜❑❏○◯⚪✗✘❌";
/// These are also bullets, or a clause's number.
const DOUBTFUL_MARKS: [&str; 7] = ["■", "◼", "●", "○", "(x)", "(*)", "()"];
/// A longer line is a paragraph, and no heading. Of a longer question, the end counts.
const MAX_TITLE_BYTES: usize = 400;
const LABEL_EDGES: [char; 9] = [' ', '|', ':', ',', ';', '/', '_', '-', '∅'];

#[derive(Clone, Debug)]
pub struct Checkbox {
    pub mark: Range<usize>,
    /// May be empty.
    pub label: Range<usize>,
    pub is_checked: bool,
}

/// Boxes that stand together, along a line or down a list.
#[derive(Clone, Debug)]
pub struct Question {
    /// May be empty.
    pub title: Range<usize>,
    pub boxes: Vec<Checkbox>,
}

impl Checkbox {
    /// The mark with its label, or only the label if that is on another line.
    pub fn place(&self, text: &str) -> Range<usize> {
        let both = self.mark.start.min(self.label.start)..self.mark.end.max(self.label.end);
        if text[both.clone()].contains('\n') { self.mark.clone() } else { both }
    }
}

/// One line's marks, and the words before, between and after them.
struct Line<'text> {
    text: &'text str,
    line: &'text str,
    marks: Vec<Match<'text>>,
}

fn trimmed(words: &str) -> &str {
    words.trim_start_matches(LABEL_EDGES).trim_end_matches(LABEL_EDGES)
}

/// Words before a mark, as a question and then a label. The question may be empty.
fn question_and_label(words: &str) -> (&str, &str) {
    let words = trimmed(words);
    let last_word = words.rsplit_once(' ').filter(|(_, last)| bare_answer(last).is_some());
    let cut = words.rfind([':', '?', '|']).filter(|at| at + 1 < words.len()).map(|at| at + 1);
    let (question, label) = words.split_at(cut.or(last_word.map(|(it, _)| it.len())).unwrap_or(0));
    (trimmed(question), trimmed(label))
}

/// Words after a mark, as a label and then the next question, which may be empty.
fn label_and_question(words: &str) -> (&str, &str) {
    let asks = words.trim_end_matches([' ', '|']).ends_with([':', '?']);
    let words = trimmed(words);
    let first_word = words.split_once(' ').filter(|(it, _)| asks && bare_answer(it).is_some());
    let (label, rest) = words.split_once(COLUMN_GAP).or(first_word).unwrap_or((words, &words[..0]));
    (trimmed(label), if asks { trimmed(rest) } else { &rest[..0] })
}

impl<'text> Line<'text> {
    fn new(text: &'text str, line: &'text str) -> Self {
        // As in "f(x)" and "items[]".
        let is_code = |mark: &Match| {
            line[..mark.start()].ends_with(char::is_alphanumeric)
                && (mark.as_str() == "[]" || DOUBTFUL_MARKS[4..].contains(&mark.as_str()))
        };
        Self { text, line, marks: MARK.find_iter(line).filter(|mark| !is_code(mark)).collect() }
    }

    /// The words before the mark at `index`, or after the last one.
    fn gap(&self, index: usize) -> &'text str {
        let start = index.checked_sub(1).map_or(0, |before| self.marks[before].end());
        &self.line[start..self.marks.get(index).map_or(self.line.len(), Match::start)]
    }

    fn checkbox(&self, mark: &str, label: &str) -> Checkbox {
        let is_checked = match mark.strip_prefix(['[', '(']) {
            Some(inside) => inside.contains(|sign| !" _|])".contains(sign)),
            None => !mark.starts_with(|sign| EMPTY_SIGNS.contains(sign)),
        };
        Checkbox { mark: range_of(self.text, mark), label: range_of(self.text, label), is_checked }
    }

    fn labels_follow(&self) -> bool {
        let (head, tail) = (trimmed(self.gap(0)), self.gap(self.marks.len()));
        let is_aside = tail.trim_start().starts_with('(') || tail.starts_with(COLUMN_GAP);
        tail.contains(char::is_alphanumeric) && (head.is_empty() || !is_aside)
    }

    /// A row whose marks stand alone in their cells, under a header that names them.
    fn under(&self, header: &str) -> Option<Question> {
        let cells: Vec<&str> = self.line.split(COLUMN_GAP).collect();
        if self.marks.len() < 2 || header.split(COLUMN_GAP).nth(cells.len() - 2).is_none() {
            return None;
        }
        // The header may leave out the corner above the questions.
        let named = cells.iter().rev().zip(header.rsplit(COLUMN_GAP));
        let is_mark = |cell: &str| MARK.find(cell).is_some_and(|mark| mark.len() == cell.len());
        let marked = named.filter(|(cell, _)| is_mark(cell));
        let mut boxes: Vec<_> = marked.map(|(mark, name)| self.checkbox(mark, name)).collect();
        boxes.reverse();
        let title = range_of(self.text, trimmed(self.gap(0)));
        (boxes.len() == self.marks.len()).then_some(Question { title, boxes })
    }

    /// The first has an empty title if the line gives it none.
    fn questions(&self) -> Vec<Question> {
        let labels_follow = self.labels_follow();
        let mut questions = Vec::<Question>::new();
        let mut next_title = trimmed(self.gap(0));
        for (index, mark) in self.marks.iter().enumerate() {
            let (title, label) = if labels_follow {
                let (label, after) = label_and_question(self.gap(index + 1));
                (std::mem::replace(&mut next_title, after), label)
            } else {
                question_and_label(self.gap(index))
            };
            let checkbox = self.checkbox(mark.as_str(), label);
            match questions.last_mut().filter(|_| title.is_empty()) {
                Some(question) => question.boxes.push(checkbox),
                None => questions
                    .push(Question { title: range_of(self.text, title), boxes: vec![checkbox] }),
            }
        }
        questions
    }
}

/// Marks that could be bullets are boxes only where just one of several is filled, or where plain
/// boxes stand among them.
fn is_form(text: &str, question: &Question) -> bool {
    let is_doubtful = |it: &Checkbox| DOUBTFUL_MARKS.contains(&&text[it.mark.clone()]);
    let filled = question.boxes.iter().filter(|it| it.is_checked).count();
    !question.boxes.iter().all(is_doubtful) || (filled == 1 && question.boxes.len() > 1)
}

/// The questions in `range` of a document's text.
pub fn questions(text: &str, range: Range<usize>) -> Vec<Question> {
    let mut questions = Vec::<Question>::new();
    let mut heading = &text[range.start..range.start];
    // Set after a line of boxes, to whether its labels followed them. A list keeps to one order.
    let mut list_order = None;
    for line in text[range].split('\n').filter(|line| !line.is_empty()) {
        let line = Line::new(text, without_bullet(line));
        if line.marks.is_empty() {
            heading = if line.line.len() <= MAX_TITLE_BYTES { line.line } else { &line.line[..0] };
            list_order = None;
            continue;
        }
        let order = Some(line.labels_follow());
        let is_row = line.line.contains(COLUMN_GAP);
        let row = is_row.then(|| line.under(heading)).flatten();
        for own in row.map_or_else(|| line.questions(), |row| vec![row]) {
            let open = questions.last_mut().filter(|_| list_order == order && own.title.is_empty());
            match open {
                Some(open) => open.boxes.extend(own.boxes),
                None if own.title.is_empty() => {
                    questions.push(Question { title: range_of(text, trimmed(heading)), ..own })
                }
                None => questions.push(own),
            }
            list_order = order;
        }
    }
    questions.retain(|question| is_form(text, question));
    for question in questions.iter_mut().filter(|it| it.title.len() > MAX_TITLE_BYTES) {
        question.title.start = text.ceil_char_boundary(question.title.end - MAX_TITLE_BYTES);
    }
    questions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;

    /// Each question as "title: +checked -unchecked".
    fn read(text: &str) -> String {
        let text = Document::new(&text.into()).text;
        let checkbox = |it: &Checkbox| {
            format!("{}{}", if it.is_checked { '+' } else { '-' }, &text[it.label.clone()])
        };
        let question = |it: &Question| {
            let boxes: Vec<String> = it.boxes.iter().map(checkbox).collect();
            format!("{}: {}", &text[it.title.clone()], boxes.join(" "))
        };
        questions(&text, 0..text.len()).iter().map(question).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn a_mark_may_stand_before_or_after_its_label() {
        for text in [
            "Seat: ☐ Aisle ☒ Window",
            "Seat: Aisle [ ] Window [X]",
            "Seat    ( ) Aisle    (•) Window",
            "Seat: Aisle [  ]   Window [✓] (pick one)",
            "Seat:\n- [ ] Aisle\n- [x] Window",
            "Seat\n\nAisle ☐\n\nWindow ☑",
            "Seat\n[ ]   Aisle\n[x]   Window",
            "Seat: ○ Aisle ● Window",
            "Choice   Aisle   Window\nSeat   ☐   ☒",
        ] {
            assert_eq!(read(text), "Seat: -Aisle +Window", "{text}");
        }
    }

    #[test]
    fn questions_on_one_line_keep_their_own_boxes() {
        for text in [
            "Tenant: ☐ Yes ☒ No   Pets: ☒ Yes ☐ No",
            "Tenant: ☐ Yes ☒ No Pets: ☒ Yes ☐ No",
            "Tenant: Yes ☐ No ☒   Pets: Yes ☒ No ☐",
            "Tenant Yes ☐ No ☒\nPets Yes ☒ No ☐",
        ] {
            assert_eq!(read(text), "Tenant: -Yes +No; Pets: +Yes -No", "{text}");
        }
        assert_eq!(read("Fragile: [ ]   Weight: 4 kg"), ": -Fragile");
        assert_eq!(read("Bed: ( ) Twin (x) King\nCot: ☒"), "Bed: -Twin +King; : +Cot");
    }

    #[test]
    fn bullets_and_code_are_no_boxes() {
        for text in ["● Milk\n● Eggs", "call f(x) on items[] or run()", "(x) The tenth clause"]
        {
            assert_eq!(read(text), "", "{text}");
        }
    }
}
