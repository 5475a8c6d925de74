#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    weirgate::cli::main()
}
