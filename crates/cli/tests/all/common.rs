//! A scratch folder to run the program in, and made-up tables.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use rand::{RngExt, SeedableRng};
use rand_mt::Mt;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_nestcv");
pub(crate) const OUTPUTS: [&str; 5] =
    ["candidates.csv", "model.json", "predictions.csv", "report.html", "result.json"];
/// A run that ends at once.
pub(crate) const QUICK: &str = "run iris.csv --target species --model 'knn k=1,15'";

/// A row of a CSV file, by column name.
pub(crate) type Row = BTreeMap<String, String>;

/// A temporary working directory that starts with the example tables.
pub(crate) struct Desk(TempDir);

impl Desk {
    pub(crate) fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        for name in ["breast-cancer.csv", "iris.csv", "penguins.csv"] {
            let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../data");
            fs::copy(data.join(name), desk.path(name)).unwrap();
        }
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a table whose rows `row` makes from their number and three random numbers in 0..1.
    pub(crate) fn table(
        &self,
        name: &str,
        header: &str,
        rows: usize,
        row: impl Fn(usize, [f64; 3]) -> String,
    ) {
        let mut random = Mt::seed_from_u64(1);
        let rows = (0..rows).map(|index| row(index, random.random()) + "\n");
        self.write(name, format!("{header}\n{}", rows.collect::<String>()));
    }

    /// The names in a folder, sorted.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(crate) fn outputs(&self, folder: &str) -> [String; 5] {
        OUTPUTS.map(|name| self.read(&format!("{folder}/{name}")))
    }

    pub(crate) fn remove_outputs(&self, folder: &str) {
        OUTPUTS.iter().for_each(|name| fs::remove_file(self.path(folder).join(name)).unwrap());
    }

    /// The files of finished jobs in a run folder.
    pub(crate) fn job_files(&self, folder: &str) -> Vec<String> {
        let runs = self.list(&format!("{folder}/.nestcv")).into_iter();
        let files = runs
            .map(|run| format!("{folder}/.nestcv/{run}"))
            .flat_map(|run| self.list(&run).into_iter().map(move |name| format!("{run}/{name}")));
        files.filter(|name| name.ends_with(".jobs")).collect()
    }

    /// Turns a finished run into one that stopped after the given jobs, each in its own file.
    pub(crate) fn rewind(&self, folder: &str, jobs: &[u64]) {
        self.remove_outputs(folder);
        let files = self.job_files(folder);
        let texts: Vec<_> = files.iter().map(|file| self.read(file)).collect();
        files.iter().for_each(|file| fs::remove_file(self.path(file)).unwrap());
        for record in texts.iter().flat_map(|text| text.split("\n\n")) {
            let job = json(record.lines().nth(1).unwrap())["job"].as_u64().unwrap();
            if jobs.contains(&job) {
                let file = self.path(&files[0]).with_file_name(format!("{job}.jobs"));
                fs::write(file, record).unwrap();
            }
        }
    }

    pub(crate) fn start(&self, program: &str, args: &[String]) -> Child {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Starts `nestcv` with arguments as they are typed in a shell.
    pub(crate) fn spawn(&self, args: &str) -> Child {
        self.start(PROGRAM, &shlex::split(args).unwrap())
    }

    pub(crate) fn run(&self, args: &str) -> Ended {
        Ended::of(self.spawn(args))
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, args: &str) -> String {
        self.run(args).with_status(0).stdout
    }

    #[track_caller]
    pub(crate) fn json(&self, args: &str) -> Value {
        json(&self.ok(&format!("{args} --json")))
    }

    /// Checks that a command is refused as bad input, with each of `words` in the message.
    #[track_caller]
    pub(crate) fn refuses(&self, args: &str, words: &[&str]) {
        let ended = self.run(args).with_status(2);
        assert_eq!(ended.stdout, "");
        assert_has(&ended.stderr, words);
    }
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ended {
    pub(crate) fn of(child: Child) -> Self {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    #[track_caller]
    pub(crate) fn with_status(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self
    }
}

pub(crate) fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

pub(crate) fn rows(text: &str) -> Vec<Row> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

pub(crate) fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in: {text}");
    }
}

#[track_caller]
pub(crate) fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((number(value) - expected).abs() <= tolerance, "{value} is not near {expected}");
}
