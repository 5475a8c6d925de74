//! The f32 path against `transformers`, and the int8 path against the f32 path.

use serde::Deserialize;
use weirgate_nn::{Classifier, Embedder, Hub, ModelFiles, Precision, Sequence, Tagger, Tokenizer};

/// Written by `tools/record_fixtures.py`.
#[derive(Deserialize)]
struct Fixture {
    model: String,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    texts: Vec<String>,
    values: Vec<f32>,
}

async fn fixture(family: &str) -> (Fixture, ModelFiles) {
    let text = std::fs::read_to_string(format!("tests/fixtures/{family}.json")).unwrap();
    let fixture: Fixture = serde_json::from_str(&text).unwrap();
    let files = Hub::from_env().unwrap().fetch(&fixture.model).await.unwrap();
    (fixture, files)
}

fn sequence(tokenizer: &Tokenizer, texts: &[String]) -> Sequence {
    let ids = |index: usize| tokenizer.encode(&texts[index]).unwrap().ids;
    if texts.len() == 2 { tokenizer.pair(&ids(0), &ids(1)) } else { tokenizer.single(&ids(0)) }
}

fn alone(sequences: &[Sequence]) -> Vec<Vec<Sequence>> {
    sequences.iter().map(|sequence| vec![sequence.clone()]).collect()
}

impl Fixture {
    fn check(
        &self,
        tokenizer: &Tokenizer,
        tolerance: f32,
        run: impl Fn(&[Sequence]) -> Vec<Vec<f32>>,
    ) {
        let batch: Vec<_> =
            self.cases.iter().map(|case| sequence(tokenizer, &case.texts)).collect();
        for (case, actual) in self.cases.iter().zip(run(&batch)) {
            let gap =
                case.values.iter().zip(&actual).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
            assert!(gap <= tolerance, "{} is off by {gap} on {:?}", self.model, case.texts);
        }
    }
}

/// Each everyday text with its own statement or label, and with a neighbour's.
fn varied_pairs() -> Vec<[String; 2]> {
    let lines = std::fs::read_to_string("../../eval/everyday.jsonl").unwrap();
    let read = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let about =
            format!("This text is about {}.", case["expected"].as_str().unwrap_or("a problem"));
        let hypothesis = case["request"]["statement"].as_str().map_or(about, str::to_owned);
        [case["request"]["text"].as_str().unwrap().to_owned(), hypothesis]
    };
    let own: Vec<[String; 2]> = lines.lines().map(read).collect();
    let crossed = own.windows(2).map(|cases| [cases[0][0].clone(), cases[1][1].clone()]);
    own.iter().cloned().chain(crossed).take(300).collect()
}

async fn check_classifier(family: &str) {
    let (fixture, files) = fixture(family).await;
    let reference = Classifier::load(&files, Precision::F32).unwrap();
    fixture.check(reference.tokenizer(), 1e-3, |batch| reference.logits(&alone(batch)));

    let inputs: Vec<_> =
        varied_pairs().iter().map(|pair| sequence(reference.tokenizer(), pair)).collect();
    assert_eq!(inputs.len(), 300);
    let entailment = reference.labels().iter().position(|label| label == "entailment");
    let winners = |model: &Classifier| -> Vec<Option<usize>> {
        let winner =
            |logits: Vec<f32>| (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b]));
        inputs.chunks(15).flat_map(|batch| model.logits(&alone(batch))).map(winner).collect()
    };
    let expected = winners(&reference);
    for precision in [Precision::Int8, Precision::Int7] {
        let model = Classifier::load(&files, precision).unwrap();
        let pairs: Vec<_> = winners(&model).into_iter().zip(&expected).collect();
        // The answer is "entailed or not". A model with three labels also splits "not" in two,
        // often by a hair, and no capability reads that split.
        let same_answer =
            pairs.iter().filter(|(a, b)| (*a == entailment) == (**b == entailment)).count();
        let same_label = pairs.iter().filter(|(a, b)| a == *b).count();
        println!(
            "{family} {precision:?} agrees with f32 on {same_answer} answers and {same_label} labels of 300"
        );
        assert!(same_answer >= 294 && same_label >= 291);
        assert_eq!(
            model.logits(&alone(&inputs[3..4]))[0],
            model.logits(&alone(&inputs[..9]))[3],
            "batch mates decide"
        );
        check_shared_reading(&model);
    }
    check_shared_reading(&reference);
}

/// Hypotheses that borrow their lead's reading of a text.
fn check_shared_reading(model: &Classifier) {
    let text = "The match was stopped twice for rain, but the visitors still won by three goals.";
    let pair = |hypothesis: &str| sequence(model.tokenizer(), &[text.into(), hypothesis.into()]);
    let [lead, sport, cooking] =
        ["politics", "sport", "cooking at home"].map(|it| pair(&format!("This is about {it}.")));
    let group = vec![lead.clone(), sport.clone(), cooking.clone(), lead.clone(), pair("")];
    let shared = model.logits(std::slice::from_ref(&group));
    let apart = model.logits(&alone(&group));
    let entailment = model.labels().iter().position(|label| label == "entailment").unwrap();
    let odds = |logits: &[f32]| 2.0 * logits[entailment] - logits.iter().sum::<f32>();
    assert_eq!(shared[0], apart[0], "the lead is read as if alone");
    assert!((odds(&shared[3]) - odds(&apart[0])).abs() < 0.3, "{shared:?}");
    assert!(odds(&shared[1]) > odds(&shared[2]) + 2.0, "{shared:?}");
    let others = model.logits(&[vec![cooking.clone()], vec![lead, cooking, sport]]);
    assert_eq!([&others[3], &others[2]], [&shared[1], &shared[2]], "mates or their order decide");
}

#[tokio::test]
async fn narrowing_keeps_the_answer_and_drops_most_other_tokens() {
    let files = Hub::from_env().unwrap().fetch("deepset/roberta-base-squad2").await.unwrap();
    let model = Tagger::load_answers(&files, Precision::Int8).unwrap();
    let filler = "The hall was repainted, and the benches were moved back to the wall. ".repeat(6);
    let texts = ["Who has the key?".into(), format!("{filler}Ida has the key now. {filler}")];
    let pairs = [sequence(model.tokenizer(), &texts), sequence(model.tokenizer(), &texts[..1])];
    let start = |logits: &[Vec<f32>]| {
        let read = logits.iter().enumerate().filter(|(_, own)| !own.is_empty());
        (read.clone().max_by(|a, b| a.1[0].total_cmp(&b.1[0])).unwrap().0, read.count())
    };
    let (whole, narrowed) = (model.logits(&pairs, &[]), model.logits(&pairs, &[0.5, 0.2]));
    let [(expected, all), (found, kept)] = [&whole[0], &narrowed[0]].map(|it| start(it));
    assert!(found == expected && found > 60 && 3 * kept < all, "{found} {kept} {all}");
    assert_eq!(narrowed[1], whole[1], "a single text is never narrowed");
}

#[tokio::test]
async fn deberta_matches_its_references() {
    check_classifier("deberta").await;
}

#[tokio::test]
#[ignore = "downloads a model that is not a default; .ci/full runs it"]
async fn roberta_matches_its_references() {
    check_classifier("roberta").await;
}

#[tokio::test]
#[ignore = "downloads 1.6 GB; .ci/full runs it"]
async fn bart_matches_its_references() {
    check_classifier("bart").await;
}

#[tokio::test]
async fn sentence_encoders_match_their_references() {
    for family in ["bert", "mpnet"] {
        let (fixture, files) = fixture(family).await;
        for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Int8, 0.015)] {
            let model = Embedder::load(&files, precision).unwrap();
            let last = |batch: &[_]| model.embed(batch).into_iter().map(|[it, _]| it).collect();
            fixture.check(model.tokenizer(), tolerance, last);
        }
    }
}

#[tokio::test]
async fn a_marker_that_a_caller_typed_stays_text() {
    let model = Embedder::load(&fixture("bert").await.1, Precision::F32).unwrap();
    let markers = model.tokenizer().single(&[]);
    let typed = model.tokenizer().encode("a [SEP] b [CLS]").unwrap().ids;
    assert!(typed.len() > 4 && typed.iter().all(|id| !markers.ids().contains(id)));
}

#[tokio::test]
async fn weights_that_are_cut_off_are_refused() {
    let (_, files) = fixture("bert").await;
    let folder = tempfile::tempdir().unwrap();
    let weights = folder.path().join("model.safetensors");
    std::fs::write(&weights, &std::fs::read(&files.weights).unwrap()[..50_000_000]).unwrap();
    let error = Embedder::load(&ModelFiles { weights, ..files }, Precision::Int8).err().unwrap();
    assert!(error.to_string().contains("cut off"), "{error}");
}
