//! Which words of a text answer a question?

use std::ops::Range;
use std::sync::Arc;

use crate::grammar::one_line;
use crate::readers::Span;
use crate::{DecideError, Excerpt, Session};

/// On SQuAD 2.0, a span with lower odds than these is more often wrong than right.
const EVEN_ODDS: f32 = 3.0;
const TEMPERATURE: f32 = 3.0;
const DASHES: [char; 2] = ['-', '–'];

#[derive(Clone, Debug)]
pub struct Answer {
    pub excerpt: Excerpt,
    pub probability: f64,
}

/// The model tends to stop at the dash of "1759-60".
fn past_dash(text: &str, range: Range<usize>) -> Range<usize> {
    let after = text[range.end..].trim_start_matches(char::is_alphanumeric);
    if text[range.clone()].ends_with(DASHES) {
        range.start..text.len() - after.len()
    } else {
        range
    }
}

impl Session<'_> {
    /// For each question, a verbatim span of `text`, or `None` if the text does not say.
    pub async fn answer(
        &self,
        text: &Arc<str>,
        questions: &[String],
    ) -> Result<Vec<Option<Answer>>, DecideError> {
        let text = self.open(text).await?;
        let questions: Vec<_> =
            questions.iter().map(|question| (one_line(question).into(), text.all())).collect();
        let best = |spans: Vec<Span>| {
            let Span { range, odds } =
                spans.into_iter().next().filter(|span| span.odds > EVEN_ODDS)?;
            let excerpt = text.document.excerpt(past_dash(&text.document.text, range))?;
            Some(Answer {
                excerpt,
                probability: 1.0 / (1.0 + f64::from((EVEN_ODDS - odds) / TEMPERATURE).exp()),
            })
        };
        Ok(self.find_spans(&text, &questions).await?.into_iter().map(best).collect())
    }
}
