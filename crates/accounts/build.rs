fn main() {
    // The migrations are compiled into the crate.
    println!("cargo:rerun-if-changed=migrations");
}
