//! Which words of a text answer a question?

use std::sync::Arc;

use crate::grammar::clip;
use crate::readers::Span;
use crate::{DecideError, Excerpt, Session};

const TEMPERATURE: f32 = 2.0;

#[derive(Clone, Debug)]
pub struct Answer {
    pub excerpt: Excerpt,
    pub probability: f64,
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
            questions.iter().map(|question| (clip(question).into(), text.all())).collect();
        let best = |spans: Vec<Span>| {
            let Span { range, odds } = spans.into_iter().next().filter(|span| span.odds > 0.0)?;
            let excerpt = text.document.excerpt(range)?;
            Some(Answer {
                excerpt,
                probability: 1.0 / (1.0 + f64::from(-odds / TEMPERATURE).exp()),
            })
        };
        Ok(self.find_spans(&text, &questions).await?.into_iter().map(best).collect())
    }
}
