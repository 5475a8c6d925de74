//! An answer is no surer than the least sure of the words that it was read from.

use std::ops::Range;

use weirgate_media::Doubt;

use crate::tasks::{Outcome, Task};

/// The words of a request's text that may have been misread, in the text's order.
#[derive(Default)]
pub struct Doubts(pub Vec<Doubt>);

impl Doubts {
    fn confidence_in(&self, code_points: &Range<usize>) -> f64 {
        let first = self.0.partition_point(|doubt| doubt.code_points.end <= code_points.start);
        let inside = self.0[first..].iter().take_while(|it| it.code_points.start < code_points.end);
        inside.map(|doubt| f64::from(doubt.confidence)).fold(1.0, f64::min)
    }

    /// For words whose place is not known. One sure reading of them is enough.
    pub fn confidence_in_words(&self, text: &str, words: &str) -> f64 {
        let length = words.chars().count();
        let (mut counted_bytes, mut start) = (0, 0);
        let of_match = |(at, _): (usize, &str)| {
            start += text[std::mem::replace(&mut counted_bytes, at)..at].chars().count();
            self.confidence_in(&(start..start + length))
        };
        text.match_indices(words).map(of_match).reduce(f64::max).unwrap_or(1.0)
    }

    pub fn lower(&self, task: Task<'_>, outcome: &mut Outcome) {
        if self.0.is_empty() {
            return;
        }
        match (outcome, task) {
            (Outcome::Answer(Some(answer)), _) => {
                answer.probability *=
                    self.confidence_in(&(answer.excerpt.start..answer.excerpt.end));
            }
            (Outcome::Entities(entities), _) => entities.iter_mut().for_each(|entity| {
                entity.probability *=
                    self.confidence_in(&(entity.excerpt.start..entity.excerpt.end));
            }),
            (Outcome::Extraction(extraction), _) => extraction.evidence.iter_mut().for_each(|it| {
                it.probability *= it.place.as_ref().map_or(1.0, |place| self.confidence_in(place));
            }),
            // A match stays one, since a doubt is no sign of another value.
            (Outcome::Verification(read), Task::Verify { text, .. }) if read.probability > 0.5 => {
                let confidence =
                    read.found.first().map_or(1.0, |found| self.confidence_in_words(text, found));
                read.probability = 0.5 + (read.probability - 0.5) * confidence;
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use weirgate_document::Excerpt;

    use super::*;
    use crate::{Answer, Entity, Evidence, Extraction, Label, Verification};

    const TEXT: &str = "Café total €41.60 paid 7 and 7";

    fn lowered(mut outcome: Outcome) -> Outcome {
        let doubt = |code_points, confidence| Doubt { code_points, confidence };
        let field = Label { name: "total".into(), description: String::new() };
        let task = Task::Verify { text: &TEXT.into(), field: &field, value: "" };
        Doubts(vec![doubt(11..17, 0.25), doubt(23..24, 0.5)]).lower(task, &mut outcome);
        outcome
    }

    #[test]
    fn only_what_rests_on_a_doubtful_word_is_lowered() {
        let evidence = [Some(5..11), Some(12..17), Some(5..24), Some(17..22), None]
            .map(|place| Evidence { path: String::new(), probability: 0.8, place });
        let filled = Extraction { data: serde_json::Value::Null, evidence: evidence.into() };
        let Outcome::Extraction(filled) = lowered(Outcome::Extraction(filled)) else { panic!() };
        let probabilities: Vec<f64> = filled.evidence.iter().map(|it| it.probability).collect();
        assert_eq!(probabilities, [0.8, 0.2, 0.2, 0.8, 0.8]);

        let excerpt = Excerpt { text: "€41.60".into(), start: 11, end: 17 };
        let answer = Outcome::Answer(Some(Answer { excerpt: excerpt.clone(), probability: 1.0 }));
        assert!(matches!(lowered(answer), Outcome::Answer(Some(it)) if it.probability == 0.25));
        let entities = Outcome::Entities(vec![Entity { label: 0, excerpt, probability: 1.0 }]);
        assert!(matches!(lowered(entities), Outcome::Entities(it) if it[0].probability == 0.25));
    }

    #[test]
    fn a_doubtful_match_nears_a_half_unless_it_was_also_read_surely() {
        for (found, expected) in [("€41.60", 0.625), ("7", 1.0), ("total", 1.0)] {
            let read = Verification { probability: 1.0, found: vec![found.into()] };
            let read = lowered(Outcome::Verification(read));
            assert!(matches!(read, Outcome::Verification(it) if it.probability == expected));
        }
    }
}
