#![forbid(unsafe_code)]

/// The system's allocator costs the gateway a tenth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    weirgate::cli::main()
}
