//! Installs the last commit in each way that users do, in a temporary folder, and runs it.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::python;

const GRID: &str = "svc c=0.1,1,10,100 gamma=0.001,0.01,0.1";
const FOREST: &str = "forest trees=20,50";
/// A little under the 0.96 of scikit-learn's forest.
const LEAST_FOREST_ACCURACY: f64 = 0.94;
const JOB: &str = "--target diagnosis --metric accuracy --no-scale --split kfold --outer 5 --inner 5 \
                   --seed 2 --inner-seed 1";

/// The folders of `crates/` that are not libraries for Rust programs.
const FRONT_ENDS: [&str; 3] = ["cli", "frontend", "python"];

type Way = fn(&Shell, &Checkout) -> Result<()>;

const WAYS: [(&str, Way); 7] = [
    ("wheel", wheel),
    ("sdist", sdist),
    ("pip", pip_from_git),
    ("cargo", cargo_install),
    ("facade", facade),
    ("libraries", each_library_alone),
    ("packages", packages),
];

struct Checkout {
    root: PathBuf,
    url: String,
    /// Where everything is built.
    target: PathBuf,
}

/// Tries the ways of these names, or else all.
pub(crate) fn try_ways(sh: &Shell, names: &[String]) -> Result<()> {
    for name in names {
        ensure!(WAYS.iter().any(|(way, _)| way == name), "{name} is not a way of installing");
    }
    let root = sh.current_dir();
    let target = root.join(sh.var_os("CARGO_TARGET_DIR").unwrap_or("target/install".into()));
    let path = root.to_string_lossy().replace('\\', "/");
    let url = format!("file:///{}", path.trim_start_matches('/'));
    let checkout = Checkout { root, url, target };
    // Debug builds that share one folder: this tests what is shipped, not its speed.
    sh.set_var("CARGO_TARGET_DIR", &checkout.target);
    sh.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
    sh.set_var("MATURIN_PEP517_ARGS", "--profile dev");

    let folder = sh.create_temp_dir()?;
    let _inside = sh.push_dir(folder.path());
    sh.copy_file(checkout.root.join("data/breast-cancer.csv"), sh.create_dir("data")?)?;
    for (name, way) in WAYS {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            way(sh, &checkout).with_context(|| format!("the way called {name} failed"))?;
        }
    }
    Ok(())
}

fn wheel(sh: &Shell, checkout: &Checkout) -> Result<()> {
    let wheel = made_by_maturin(sh, checkout, &["build", "--profile", "dev"])?;
    pip_install(sh, checkout, &wheel.to_string_lossy())
}

fn sdist(sh: &Shell, checkout: &Checkout) -> Result<()> {
    let sdist = made_by_maturin(sh, checkout, &["sdist"])?;
    pip_install(sh, checkout, &sdist.to_string_lossy())
}

fn pip_from_git(sh: &Shell, checkout: &Checkout) -> Result<()> {
    pip_install(sh, checkout, &format!("git+{}", checkout.url))
}

/// The file that a command of maturin makes from the checkout as it stands.
fn made_by_maturin(sh: &Shell, checkout: &Checkout, command: &[&str]) -> Result<PathBuf> {
    let out = sh.current_dir().join(command[0]);
    let _in_checkout = sh.push_dir(&checkout.root);
    let python = python::with(sh, "xtask/requirements.txt")?;
    cmd!(sh, "{python} -m maturin {command...} --out {out}").run()?;
    sh.read_dir(out)?.pop().context("maturin made no file")
}

/// Installs the package in an environment that has only what it asks for, and tries it.
fn pip_install(sh: &Shell, checkout: &Checkout, source: &str) -> Result<()> {
    let python = python::environment(sh, &sh.current_dir().join("venv"))?;
    let script = checkout.root.join("xtask/installed.py");
    cmd!(sh, "{python} -m pip install --quiet --disable-pip-version-check --no-compile {source}")
        .run()?;
    cmd!(sh, "{python} -I {script}").run()?;
    Ok(cmd!(sh, "{python} -m pip uninstall --quiet --yes nestcv").run()?)
}

fn cargo_install(sh: &Shell, Checkout { url, .. }: &Checkout) -> Result<()> {
    cmd!(sh, "cargo install --debug --locked --git {url} --root . nestcv-cli").run()?;
    main_job(sh, &sh.current_dir().join("bin"))
}

/// The example of the main job as it stands, and then with a forest.
fn facade(sh: &Shell, Checkout { root, url, .. }: &Checkout) -> Result<()> {
    let example = sh.read_file(root.join("crates/nestcv/examples/breast_cancer.rs"))?;
    check_svc(&new_crate(sh, "facade", url, &["nestcv"], &example)?)?;
    let grid = example.lines().find(|line| line.contains("let space =")).context("no space")?;
    let forest = format!("let space = SpaceSpec::new().model({FOREST:?}).space(&data)?;");
    sh.write_file("facade/src/main.rs", example.replace(grid, &forest))?;
    check_forest(&cmd!(sh, "cargo run --manifest-path=facade/Cargo.toml").read()?)
}

/// Builds the program from the packages that a registry would get.
fn packages(sh: &Shell, Checkout { root, target, .. }: &Checkout) -> Result<()> {
    let manifest = root.join("Cargo.toml");
    cmd!(sh, "cargo package --workspace --no-verify --manifest-path {manifest}").run()?;
    // The packages name each other by version, so point those names at the unpacked ones.
    let mut patches = String::from("[patch.crates-io]\n");
    for package in sh.read_dir(target.join("package"))? {
        let file = package.file_name().unwrap_or_default().to_string_lossy();
        if let Some(name) = file.strip_suffix(concat!("-", env!("CARGO_PKG_VERSION"), ".crate")) {
            let folder = sh.create_dir(name)?;
            cmd!(sh, "tar --extract --file {package} --directory {name} --strip-components 1")
                .run()?;
            patches += &format!("{name}.path = {folder:?}\n");
        }
    }
    sh.write_file("nestcv-cli/.cargo/config.toml", patches)?;
    cmd!(
        sh,
        "cargo --config nestcv-cli/.cargo/config.toml build --manifest-path nestcv-cli/Cargo.toml"
    )
    .run()?;
    main_job(sh, &target.join("debug"))
}

/// Runs the example in each library's README as a program that depends on that library alone.
fn each_library_alone(sh: &Shell, Checkout { root, url, .. }: &Checkout) -> Result<()> {
    for folder in sh.read_dir(root.join("crates"))? {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        if FRONT_ENDS.contains(&&*name) {
            continue;
        }
        let package = if name == "nestcv" { name.to_string() } else { format!("nestcv-{name}") };
        let program = first_example(&sh.read_file(folder.join("README.md"))?)
            .with_context(|| format!("the README of {package} has no Rust example"))?;
        new_crate(sh, &format!("only-{name}"), url, &[&package], &program)?;
    }
    let by_hand = sh.read_file(root.join("crates/metrics/examples/by_hand.rs"))?;
    new_crate(sh, "light", url, &["nestcv-folds", "nestcv-metrics"], &by_hand)?;
    Ok(())
}

/// The first Rust block of a page, made into a program as rustdoc would.
fn first_example(page: &str) -> Option<String> {
    let (block, _) = page.split_once("```rust\n")?.1.split_once("```")?;
    let code = block.replace("\n# ", "\n");
    if code.contains("fn main(") {
        return Some(code);
    }
    Some(format!("fn main() -> impl std::process::Termination {{\n{code}}}\n"))
}

/// Runs the program in `folder` with an SVC, and with a forest.
fn main_job(sh: &Shell, folder: &Path) -> Result<()> {
    let program = folder.join(format!("nestcv{EXE_SUFFIX}"));
    let run = |model: &str| {
        let job = JOB.split_whitespace();
        cmd!(sh, "{program} run data/breast-cancer.csv --model {model} {job...}").read()
    };
    check_svc(&run(GRID)?)?;
    check_forest(&run(FOREST)?)
}

fn check_svc(printed: &str) -> Result<()> {
    ensure!(accuracy(printed) == Some(0.921), "{printed}");
    Ok(())
}

fn check_forest(printed: &str) -> Result<()> {
    ensure!(accuracy(printed) > Some(LEAST_FOREST_ACCURACY), "{printed}");
    Ok(())
}

fn accuracy(printed: &str) -> Option<f64> {
    printed.split_once("Report this  accuracy ")?.1.split(' ').next()?.parse().ok()
}

/// Makes a crate that depends on `packages` by git URL, runs it, and gives what it printed.
fn new_crate(sh: &Shell, name: &str, url: &str, packages: &[&str], source: &str) -> Result<String> {
    cmd!(sh, "cargo new --vcs none {name}").run()?;
    let manifest = format!("--manifest-path={name}/Cargo.toml");
    if source.contains("csv::") {
        cmd!(sh, "cargo add {manifest} csv").run()?;
    }
    cmd!(sh, "cargo add {manifest} --git {url} {packages...}").run()?;
    sh.write_file(format!("{name}/src/main.rs"), source)?;
    Ok(cmd!(sh, "cargo run {manifest}").read()?)
}
