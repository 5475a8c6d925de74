//! Other languages than English, on the default models.

use std::sync::Arc;

use weirgate_decide::*;

use crate::{cascade_without_tiers, inquiry, labels};

const TEAMS: [&str; 3] = ["billing", "shipping", "technical support"];

async fn classify(inquiry: &Inquiry<'_>, texts: &[&str]) -> Vec<Distribution> {
    let texts: Vec<Arc<str>> = texts.iter().map(|&text| text.into()).collect();
    inquiry.classify(&texts, &labels(&TEAMS), &Framing::default()).await.unwrap()
}

async fn with_english_loaded(names: ModelNames) -> Cascade {
    let cascade = cascade_without_tiers(Some(&names), &Calibration::in_use(&names, None));
    cascade.models().load(Group::Networks).await.unwrap();
    cascade.then(NetworksTier::default(), 0.0)
}

#[tokio::test]
async fn each_text_of_a_batch_is_read_in_its_own_language() {
    let (texts, winners): (Vec<_>, Vec<_>) = [
        ("Die Rechnung enthält einen falschen Betrag.", 0),
        ("My parcel still has not arrived.", 1),
        ("我的包裹到现在还没有送到", 1),
        ("channel: web.\nmessage: Le logiciel plante au démarrage avec une erreur.", 2),
    ]
    .into_iter()
    .unzip();
    let inquiry = inquiry().await;
    let batch = classify(&inquiry, &texts).await;
    assert_eq!(batch.iter().map(Distribution::winner).collect::<Vec<_>>(), winners);
    for (text, in_batch) in texts.iter().zip(batch) {
        assert_eq!(classify(&inquiry, &[text]).await, [in_batch], "{text}");
    }
}

#[tokio::test]
async fn english_with_slips_names_and_codes_loads_no_other_models() {
    let cascade = with_english_loaded(ModelNames::default()).await;
    let texts = [
        "plz cancle my subscripton asap",
        "wheres my pakage",
        "Call Siobhán Ní Dhomhnaill",
        "Please send the invoice to 王伟",
        "Error 0x80070005 in xinput1_3.dll",
        "sku: KX-220.\ncity: São Paulo.\nnote: The box was wet.",
        "crème brûlée recipe",
        "kubectl nginx ingress timeout",
        "Kowalczyk , Agnieszka Kowalczyk .",
        "The guests were Jörg Süß, Ilse Vogt, Ugo Ricci, Aino Mäki, Piet Smit and Ana Souza",
        "ok",
        "42",
    ];
    classify(&Inquiry::new(&cascade, 1), &texts).await;
    assert!(!cascade.models().is_loaded(Group::MultilingualNetworks));
}

#[tokio::test]
async fn without_the_multilingual_models_another_language_gets_a_low_confidence() {
    let empty = tempfile::tempdir().unwrap();
    let missing = (Role::MultilingualEmbed, empty.path().display().to_string());
    let cascade = with_english_loaded(ModelNames::from_iter([missing])).await;
    let chinese: String =
        "我的包裹到现在还没有送到请帮我查一下".chars().cycle().take(5_000).collect();
    let finnish = "Pakettini ei ole vieläkään saapunut, voisitteko tarkistaa missä se viipyy?";
    let inquiry = Inquiry::new(&cascade, 1);
    for text in [&chinese, "พัสดุของฉันยังมาไม่ถึงเลย", "Моя посылка до сих пор не пришла", finnish]
    {
        assert!(classify(&inquiry, &[text]).await[0].confidence() < 0.2, "{text:.20}");
    }
    assert!(classify(&inquiry, &["My parcel still has not arrived."]).await[0].confidence() > 0.6);
}

#[tokio::test]
async fn statements_may_be_english_or_in_the_texts_language() {
    let texts = ["La habitación estaba sucia y el personal fue muy grosero.".into()];
    let statements = ["The room was dirty.", "El personal fue amable."].map(str::to_owned);
    let all = inquiry().await.yes_no(&texts, &statements, &Hints::default()).await.unwrap();
    assert!(all[0][0] > 0.7 && all[0][1] < 0.3, "{all:?}");
}

#[tokio::test]
async fn answers_and_names_are_the_texts_own_words() {
    let text = "Das Theater wurde 1911 eröffnet. Heute leitet Greta Sommerfeld das Haus in Lübeck.";
    let (inquiry, text) = (inquiry().await, Arc::from(text));
    let questions = ["Wann wurde das Theater eröffnet?", "Who won the football cup?"];
    let answers = inquiry.answer(&text, &questions.map(str::to_owned)).await.unwrap();
    let words: Vec<_> = answers.iter().map(|it| it.as_ref().map(|it| &*it.excerpt.text)).collect();
    assert_eq!(words, [Some("1911"), None]);
    let found = inquiry.entities(&text, &labels(&["person", "Stadt"])).await.unwrap();
    let found: Vec<_> = found.iter().map(|it| (it.label, &*it.excerpt.text)).collect();
    assert_eq!(found, [(0, "Greta Sommerfeld"), (1, "Lübeck")]);
}
