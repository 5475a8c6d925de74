//! The exact versions of the default models, so that scores do not drift when a model is updated.

pub struct Pin {
    pub commit: &'static str,
    pub weights_sha256: &'static str,
}

pub fn of(model: &str) -> Option<Pin> {
    let (commit, weights_sha256) = match model {
        "sentence-transformers/all-MiniLM-L6-v2" => (
            "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
            "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        ),
        "sentence-transformers/all-mpnet-base-v2" => (
            "e8c3b32edf5434bc2275fc9bab85f82640a19130",
            "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
        ),
        "MoritzLaurer/deberta-v3-base-zeroshot-v2.0" => (
            "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
            "6e8f2af78c828dcbd5243aac40fb87430376f0b8a9c288f4993df3ea3558d557",
        ),
        "deepset/roberta-base-squad2" => (
            "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
            "ac5db66fdcfecb400345d09787b71009d60805ef9883451071669cf951b5e2c7",
        ),
        "dslim/bert-base-NER" => (
            "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
            "b04492186cfb45a64908487a17a9f8d6ddec3a403ef39db5bca688f0fa702a34",
        ),
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2" => (
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ),
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7" => (
            "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
            "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541",
        ),
        "openai/whisper-base" => (
            "e37978b90ca9030d5170a5c07aadb050351a65bb",
            "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        ),
        "openai/whisper-small" => (
            "973afd24965f72e36ca33b3055d56a652f456b4d",
            "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
        ),
        "HuggingFaceTB/SmolVLM-256M-Instruct" => (
            "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
            "74dea5904032e5ae99a2e0eef5179e6ac0f1dedc3ab0c7c2a5d4d387c843203e",
        ),
        _ => return None,
    };
    Some(Pin { commit, weights_sha256 })
}
