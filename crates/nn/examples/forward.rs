//! Runs forward passes of a question-answering model for `bench/forward.py`: for each token count
//! on standard input, one pass, and the count of its results on standard output.

use std::error::Error;
use std::sync::{Arc, mpsc};

use weirgate_nn::{ComputePool, Hub, Precision, Tagger};

/// The server's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let name = std::env::args().nth(1).ok_or("name a model")?;
    let files = Hub::from_env()?.fetch(&name).await?;
    let model = Arc::new(Tagger::load_answers(&files, Precision::Int8)?);
    let pool = ComputePool::new(std::thread::available_parallelism()?)?;
    let marker_count = model.tokenizer().single(&[]).ids().len();
    for line in std::io::stdin().lines() {
        let ids: Vec<u32> = (1_000..).take(line?.parse::<usize>()? - marker_count).collect();
        let (model, (sender, logits)) = (Arc::clone(&model), mpsc::channel());
        pool.spawn(move || _ = sender.send(model.logits(&[model.tokenizer().single(&ids)])));
        println!("{}", logits.recv()?[0].len());
    }
    Ok(())
}
