//! libFuzzer on the target that `FUZZ_TARGET` names. Run it with `cargo xtask fuzz`.

#![no_main]

use std::sync::LazyLock;

use nestcv_fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.into_iter().find(|target| target.name == name).expect("a target of that name")
});

libfuzzer_sys::fuzz_target!(
    init: TARGET.write_seeds("corpus".as_ref()).expect("a corpus folder"),
    |bytes: &[u8]| {
        (TARGET.accepts)(bytes);
    }
);
