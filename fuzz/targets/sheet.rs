#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| weirgate_api::fuzzing::sheet(bytes));
