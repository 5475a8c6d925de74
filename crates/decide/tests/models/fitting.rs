//! From observed requests to a profile that serves.

use std::sync::Arc;

use serde_json::json;
use weirgate_decide::fit::{Example, fit};
use weirgate_decide::*;

use crate::{cascade_without_tiers, labels};

/// Gives odds of 4 to a claim about "rent", and of 0 to any other.
struct Fake;

impl Networks for Fake {
    fn measure(&self, text: &str) -> Result<Measure, ModelFault> {
        Ok(Measure { tokens: text.len() / 4, familiar_letters: text.len() })
    }

    fn embed_layers(
        &self,
        _: Encoder,
        texts: &[Arc<str>],
    ) -> Result<Vec<[Vec<f32>; 2]>, ModelFault> {
        Ok(vec![[vec![1.0], vec![1.0]]; texts.len()])
    }

    fn entail(&self, claims: &[Claim]) -> Result<Vec<f32>, ModelFault> {
        Ok(claims.iter().map(|it| if it.hypothesis.contains("rent") { 4.0 } else { 0.0 }).collect())
    }

    fn capacity_tokens(&self) -> usize {
        509
    }
}

impl SpanFinders for Fake {
    fn find_spans(&self, questions: &[Question], _: &[f32]) -> Result<Vec<Vec<Span>>, ModelFault> {
        Ok(vec![Vec::new(); questions.len()])
    }

    fn tag(&self, texts: &[Arc<str>]) -> Result<Vec<Vec<Name>>, ModelFault> {
        Ok(vec![Vec::new(); texts.len()])
    }
}

fn names() -> ModelNames {
    ModelNames::from_iter([(Role::Entail, "fake".to_owned())])
}

fn cascade(own: Option<&ProfileFile>) -> Cascade {
    let cascade = cascade_without_tiers(None, &Calibration::in_use(&names(), own));
    cascade.models().provide(Arc::new(Fake));
    cascade.then(NetworksTier::default(), 0.0)
}

#[tokio::test]
async fn a_fitted_profile_states_the_share_of_right_answers() {
    let classify = async |inquiry: &Inquiry<'_>| {
        let labels = labels(&["rent", "repairs"]);
        let scores = inquiry.classify(&["A text".into()], &labels, &Framing::default()).await;
        scores.unwrap()[0].probabilities()[0]
    };
    let unfitted = cascade(None);
    let inquiry = Inquiry::new(&unfitted, 1).observed();
    assert!(classify(&inquiry).await > 0.98);

    let observations = inquiry.into_observations();
    let case = |number: u64| {
        let truth = if number.is_multiple_of(4) { "repairs" } else { "rent" };
        let is_right = |it: &Proposal| Some(matches!(it, Proposal::Label(name) if name == truth));
        Example::of_case(observations.clone(), number, is_right)
    };
    let examples: Vec<Example> = (0..2_000).flat_map(case).collect();
    let fitted = fit(&Calibration::before_fitting(&names(), None), &examples, Vec::new());

    let [report] = &fitted.families[..] else { panic!("{fitted:?}") };
    assert_eq!((report.name, report.choices, report.held_out), ("classify", 2_000, 400));
    let [before, after] = [&report.before, &report.after].map(|it| it.as_ref().unwrap());
    assert!(after.squared_error < before.squared_error && after.accuracy == 0.75);
    let stated = classify(&Inquiry::new(&cascade(Some(&fitted.toml.parse().unwrap())), 1)).await;
    assert!((stated - 0.75).abs() < 0.02, "{stated}");
}

#[tokio::test]
async fn many_cases_move_the_weights_of_extract_and_one_does_not() {
    let total = async |inquiry: &Inquiry<'_>| {
        let field = Field { name: "total".into(), description: "".into(), shape: Shape::Number };
        let filled = inquiry.extract(&"We paid $40.00 on Monday.".into(), &[field]).await;
        filled.unwrap().data["total"].clone()
    };
    let unfitted = cascade(None);
    let inquiry = Inquiry::new(&unfitted, 1).observed();
    assert_eq!(total(&inquiry).await, json!(40));

    let observations = inquiry.into_observations();
    let is_null =
        |it: &Proposal| Some(matches!(it, Proposal::Value { value, .. } if value.is_null()));
    for (count, expected) in [(1, json!(40)), (1_000, json!(null))] {
        let case = |number| Example::of_case(observations.clone(), number, is_null);
        let examples: Vec<Example> = (0..count).flat_map(case).collect();
        let fitted = fit(&Calibration::before_fitting(&names(), None), &examples, Vec::new());
        let cascade = cascade(Some(&fitted.toml.parse().unwrap()));
        assert_eq!(total(&Inquiry::new(&cascade, 1)).await, expected);
    }
}
