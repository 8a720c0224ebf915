//! Names stay text when headless Chromium parses the page.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use nestcv_nested::{Findings, Note, NoteKind};
use serde_json::Value;

use crate::common::*;

/// Replaces itself with a description of the document as the browser built it.
const PROBE: &str = r#"<script>
const all = selector => [...document.querySelectorAll(selector)];
const seen = JSON.stringify({
    elements: all("*").map(element => [element.tagName, ...element.getAttributeNames()].join(" ")),
    page: all("h2, h3, p, th, td, figcaption").map(element => element.textContent).join("\n"),
    plots: all("svg text").map(element => element.textContent.trim()),
    addresses: all("[src], [href], link, iframe, object").length,
});
document.currentScript.id = "seen";
document.currentScript.text = seen.replaceAll("<", "\\u003c");
</script>"#;

fn chromium() -> Option<PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH")?).collect();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let mut paths = names.iter().flat_map(|name| folders.iter().map(move |dir| dir.join(name)));
    paths.find(|path| path.is_file())
}

fn is_root() -> bool {
    Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout.trim_ascii() == b"0")
}

fn inspect(chromium: &Path, page: &str) -> Value {
    // The page's own policy would stop the probe, and would hide a script that had got in.
    let page = page.replace("Content-Security-Policy", "none") + PROBE;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.html");
    fs::write(&file, page).unwrap();
    let output = Command::new(chromium)
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update", "--dump-dom"])
        .args(is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(file)
        .output()
        .unwrap();
    let dom = String::from_utf8(output.stdout).unwrap();
    let Some((_, body)) = dom.split_once(r#"<script id="seen">"#) else {
        panic!("the probe did not run: {}", String::from_utf8_lossy(&output.stderr));
    };
    serde_json::from_str(body.split_once("</script>").unwrap().0).unwrap()
}

/// A page in which every name, label and text is `text`, or begins with it.
fn page_with(text: &str) -> String {
    let mut findings =
        everything(&classes(60, &["NAME", "NAME+"]).with_names(["NAME", "b", "c", "d"]).unwrap());
    findings.estimate.metric = "NAME".into();
    findings.methods = "NAME".into();
    findings.design.outer = "NAME".into();
    findings.notes.push(Note::new(NoteKind::Data, "NAME"));
    let quoted = Value::from(text).to_string();
    // The family, one of its parameters, and the values of another.
    let json = (findings.to_json().replace("\"svc", "\"NAME").replace("\"gamma\"", "\"NAME\""))
        .replace("\"c\":0.1,", "\"c\":\"NAME\",")
        .replace("\"c\":1,", "\"c\":\"other\",")
        .replace("NAME", &quoted[1..quoted.len() - 1]);
    nestcv_report::html(&Findings::from_json(&json).unwrap(), &[(text, text)])
}

#[test]
fn names_stay_text() {
    let Some(chromium) = chromium() else {
        assert!(env::var_os("CI").is_none(), "CI needs chromium on the PATH");
        // Written directly, since the test harness hides what `eprintln!` prints.
        return writeln!(std::io::stderr(), "skipped: there is no chromium on the PATH").unwrap();
    };
    let names = [
        ("<script>", "<script>"),
        ("</svg>", "</svg>"),
        ("=SUM(A1)", "=SUM(A1)"),
        ("\" id='&lt;", "\" id='&lt;"),
        ("\x1b[2J\0", r"\u{1b}[2J\u{0}"),
        ("a\u{202e}b", r"a\u{202e}b"),
    ];
    // The pages go end to end, since each start of the browser takes a while.
    let plain = page_with("plain");
    let pages: String = names.iter().map(|(name, _)| page_with(name)).collect();
    let expected = inspect(&chromium, &plain.repeat(names.len()));
    let seen = inspect(&chromium, &pages);

    assert!(seen["elements"] == expected["elements"], "a name changed the elements");
    assert_eq!(seen["addresses"], 0);
    let text = seen["page"].as_str().unwrap();
    assert!(!text.contains(['\x1b', '\0', '\u{202e}', '\u{fffd}']));
    let uses = expected["page"].as_str().unwrap().matches("plain").count() / names.len();
    for (_, shown) in names {
        assert_eq!(text.matches(shown).count(), uses, "{shown}");
        assert!(seen["plots"].as_array().unwrap().contains(&shown.into()), "{shown}");
    }
}
