//! The forms in which a model's tokenizer is published.

use std::path::{Path, PathBuf};

use tokenizers::models::bpe::BPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::processors::bert::BertProcessing;
use tokenizers::processors::roberta::RobertaProcessing;

/// The files of each form, the best first. Older models have no `tokenizer.json`.
pub const FORMS: [&[&str]; 3] =
    [&["tokenizer.json"], &["vocab.json", "merges.txt"], &["vocab.txt", "tokenizer_config.json"]];

/// Builds a tokenizer from the files of one of [`FORMS`].
pub fn load(files: &[PathBuf]) -> tokenizers::Result<tokenizers::Tokenizer> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let marker = |tokenizer: &tokenizers::Tokenizer, token: &str| {
        tokenizer
            .token_to_id(token)
            .map(|id| (token.to_owned(), id))
            .ok_or(format!("it has no {token}"))
    };
    match files {
        [vocabulary, merges] if vocabulary.ends_with(FORMS[1][0]) => {
            let mut tokenizer = tokenizers::Tokenizer::new(
                BPE::from_file(&text(vocabulary), &text(merges)).build()?,
            );
            let frame =
                RobertaProcessing::new(marker(&tokenizer, "</s>")?, marker(&tokenizer, "<s>")?)
                    .add_prefix_space(false);
            tokenizer
                .with_pre_tokenizer(Some(ByteLevel::default().add_prefix_space(false)))
                .with_post_processor(Some(frame));
            Ok(tokenizer)
        }
        [vocabulary, settings] => {
            let settings: serde_json::Value = serde_json::from_slice(&std::fs::read(settings)?)?;
            let normalizer =
                BertNormalizer::new(true, true, None, settings["do_lower_case"] != false);
            let mut tokenizer =
                tokenizers::Tokenizer::new(WordPiece::from_file(&text(vocabulary)).build()?);
            let frame =
                BertProcessing::new(marker(&tokenizer, "[SEP]")?, marker(&tokenizer, "[CLS]")?);
            tokenizer.with_normalizer(Some(normalizer))?;
            tokenizer.with_pre_tokenizer(Some(BertPreTokenizer)).with_post_processor(Some(frame));
            Ok(tokenizer)
        }
        _ => tokenizers::Tokenizer::from_file(files.first().ok_or("there is no file")?),
    }
}
