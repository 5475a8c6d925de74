//! The passing of questions down any number of tiers.

use std::sync::Arc;

use weirgate_decide::*;

use crate::cascade_without_tiers;

/// Takes yes-no only. Its answer to each text is its own mark, and a text's characters say how sure
/// each tier is of it: a digit for tenths, or `x` for a failure.
struct Fake(usize);

#[async_trait::async_trait]
impl Tier for Fake {
    fn name(&self) -> &'static str {
        ["first", "second", "third"][self.0]
    }

    fn takes(&self, task: Task<'_>) -> bool {
        matches!(task, Task::YesNo { .. })
    }

    async fn decide(&self, _: Means<'_>, task: Task<'_>) -> Result<Vec<Verdict>, DecideError> {
        let Task::YesNo { texts, .. } = task else { panic!("it does not take this task") };
        let verdict = |text: &Arc<str>| {
            let tenths: f64 =
                text[self.0..=self.0].parse().map_err(|_| DecideError::FailedTwice)?;
            Ok(Verdict { outcome: Outcome::YesNo(self.0 as f64), confidence: tenths / 10.0 })
        };
        texts.iter().map(verdict).collect()
    }
}

fn three_tiers() -> Cascade {
    let cascade = cascade_without_tiers(None, &Calibration::in_use(&ModelNames::default(), None));
    cascade.then(Fake(0), 0.0).then(Fake(1), 0.5).then(Fake(2), 0.3)
}

async fn marks(inquiry: &Inquiry<'_>, texts: &[&str]) -> Result<Vec<f64>, DecideError> {
    let texts: Vec<Arc<str>> = texts.iter().map(|&text| text.into()).collect();
    Ok(inquiry.yes_no(&texts, &[String::new()], &Hints::default()).await?.concat())
}

#[tokio::test]
async fn each_question_goes_down_until_a_tier_is_sure_enough() {
    let cascade = three_tiers();
    let inquiry = Inquiry::new(&cascade, 1);
    assert_eq!(marks(&inquiry, &["5xx", "421"]).await.unwrap(), [0.0, 2.0]);
    assert_eq!(inquiry.decided_by(), ["first", "third"]);
    assert_eq!(marks(&inquiry, &["43x"]).await.unwrap(), [1.0]);
}

#[tokio::test]
async fn a_failed_tier_is_passed_over_for_the_rest_of_its_request() {
    let cascade = three_tiers();
    let inquiry = Inquiry::new(&cascade, 1);
    assert_eq!(marks(&inquiry, &["4x9", "1x9"]).await.unwrap(), [0.0, 2.0]);
    assert_eq!(marks(&inquiry, &["499"]).await.unwrap(), [0.0]);
    assert_eq!(marks(&Inquiry::new(&cascade, 1), &["499"]).await.unwrap(), [1.0]);
    assert_eq!(marks(&inquiry, &["x99"]).await, Err(DecideError::FailedTwice));
}

#[tokio::test]
async fn a_task_that_no_tier_takes_has_no_answer() {
    let cascade = three_tiers();
    let found = Inquiry::new(&cascade, 1).entities(&"text".into(), &[]).await;
    assert_eq!(found.unwrap_err(), DecideError::Untaken);
}
