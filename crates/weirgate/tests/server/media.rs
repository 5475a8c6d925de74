//! What audio and images cost, and how they are refused. Silence needs no model.

use axum::http::HeaderValue;
use serde_json::{Value, json};

use crate::harness::{Reply, Server, request};

/// One red pixel.
pub const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

fn silent_wav(seconds: usize) -> Vec<u8> {
    let header = b"RIFF\xff\xff\xff\xffWAVEfmt \x10\0\0\0\x01\0\x01\0\x80\x3e\0\0\x00\x7d\0\0\x02\0\x10\0data\xff\xff\xff\xff";
    [header.to_vec(), vec![0; seconds * 32_000]].concat()
}

async fn post(
    server: &Server,
    key: &str,
    path: &str,
    content_type: &'static str,
    body: Vec<u8>,
) -> Reply {
    let mut request = request(key, &format!("POST {path}"), body);
    request.headers_mut().insert("content-type", HeaderValue::from_static(content_type));
    server.send(request).await
}

#[tokio::test]
async fn a_file_costs_one_unit_and_its_length_and_takes_nothing_from_the_minutes_tokens() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    server.pay(&organization, "first", "10", "credit").await.ok();
    let key = server.key(&organization, "production").await;
    let reply = post(
        &server,
        &key,
        "/v1/rakeaudio/transcribe?diarize=false",
        "audio/webm;codecs=opus",
        silent_wav(2),
    )
    .await;
    assert_eq!(reply.number("x-input-tokens"), 1_389);
    assert_eq!(
        reply.number("x-ratelimit-remaining-requests") + 1,
        reply.number("x-ratelimit-limit-requests")
    );
    assert_eq!(
        reply.number("x-ratelimit-remaining-tokens"),
        reply.number("x-ratelimit-limit-tokens")
    );
    assert_eq!(reply.ok(), json!({ "text": "", "duration": 2, "language": null, "segments": [] }));

    let head =
        b"--cut\r\ncontent-disposition: form-data; name=\"file\"; filename=\"a.wav\"\r\n\r\n";
    let form = [head, &silent_wav(2)[..], b"\r\n--cut--\r\n"].concat();
    let reply =
        post(&server, &key, "/v1/audio/transcriptions", "multipart/form-data; boundary=cut", form)
            .await;
    assert_eq!(
        reply.number("x-ratelimit-remaining-tokens"),
        reply.number("x-ratelimit-limit-tokens")
    );
    assert_eq!(reply.ok()["text"], "");
    assert_eq!(server.get(&organization).await["balance_usd"], "9.99988888");
}

#[tokio::test]
async fn bad_audio_gets_its_documented_error() {
    let server = Server::start("").await;
    let (key, path) = (server.unmetered_key().await, "/v1/rakeaudio/transcribe");
    let mut enormous = silent_wav(1);
    enormous[40..44].copy_from_slice(&2_000_000_000_u32.to_le_bytes());
    for (path, content_type, body, error) in [
        (path, "audio/wav", Vec::new(), (400, "invalid_audio")),
        (path, "application/octet-stream", b"no sound".to_vec(), (400, "invalid_audio")),
        (path, "audio/wav", enormous, (400, "audio_too_long")),
        (path, "application/json", silent_wav(1), (415, "unsupported_media_type")),
        (
            "/v1/rakeaudio/transcribe?diarize=true",
            "audio/wav",
            silent_wav(1),
            (400, "unsupported_request"),
        ),
        ("/v1/audio/transcriptions", "audio/wav", silent_wav(1), (415, "unsupported_media_type")),
    ] {
        assert_eq!(post(&server, &key, path, content_type, body).await.error(), error);
    }
}

#[tokio::test]
async fn bad_images_get_their_documented_errors() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    let row = json!({ "type": "array", "items": { "properties": { "c": {}, "d": {}, "e": {}, "f": {} } } });
    let cases: [(Value, &str); 7] = [
        (json!({ "image": "http://127.0.0.1:9/a.png" }), "invalid_image"),
        (json!({ "image": "" }), "invalid_image"),
        (json!({ "image": "bm90IGFuIGltYWdl" }), "invalid_image"),
        (json!({ "image": PNG[..64] }), "invalid_image"),
        (json!({ "image": "A".repeat(6_990_508) }), "image_too_large"),
        (json!({ "image": PNG, "texts": ["a"] }), "image_with_texts"),
        (
            json!({ "image": PNG, "schema": { "properties": { "a": {}, "b": {}, "rows": row } } }),
            "image_schema_too_large",
        ),
    ];
    for (mut body, code) in cases {
        body.as_object_mut()
            .unwrap()
            .entry("schema")
            .or_insert(json!({ "properties": { "a": {} } }));
        assert_eq!(server.decide(&key, "extract", body).await.error(), (400, code));
    }
}
