//! Signals, pipes and the limits that a shell sets.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Duration;
use std::{fs, thread};

use crate::common::{Desk, Ended, PROGRAM, QUICK, assert_has};

/// Runs a script in which `"$0"` is the program.
fn shell(desk: &Desk, script: &str) -> Ended {
    Ended::of(desk.start("sh", &["-c", script, PROGRAM].map(String::from)))
}

#[test]
fn a_running_job_holds_the_lock_until_ctrl_c_and_then_resumes() {
    let desk = Desk::new();
    let endless = format!("{QUICK} --permutations 1000000 --out run");
    let interrupt_after_a_save = |meanwhile: &dyn Fn()| {
        let saved = desk.job_files("run").len();
        let mut child = desk.spawn(&endless);
        while desk.job_files("run").len() == saved && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(5));
        }
        meanwhile();
        shell(&desk, &format!("kill -INT {}", child.id())).with_status(0);
        Ended::of(child).with_status(130)
    };
    let first = interrupt_after_a_save(&|| {
        desk.refuses(&format!("{QUICK} --out run --force"), &["another run is using"]);
    });
    assert_has(&first.stderr, &["interrupted", "the same command"]);
    assert_eq!(first.stdout, "");
    assert_has(&interrupt_after_a_save(&|| ()).stderr, &["Resuming"]);
}

#[test]
fn a_full_disk_loses_nothing() {
    let desk = Desk::new();
    let summary = desk.ok(&format!("{QUICK} --out whole"));
    let run = format!("{QUICK} --out run");
    desk.ok(&run);
    desk.rewind("run", &[1, 2, 3]);

    let full = shell(&desk, &format!("ulimit -f 1; exec \"$0\" {run}")).with_status(1);
    assert_eq!(full.stdout, summary);
    assert_has(&full.stderr, &["warning", "cannot be written", "make room"]);
    // Only the table of features is small enough to be written, and the figures are the earlier ones.
    assert_eq!(desk.list("run"), [".nestcv", "features.csv", "figures"]);

    // A record that was saved alone may have been small enough to fit.
    assert!(
        [1, 2, 3]
            .iter()
            .all(|job| desk.job_files("run").concat().contains(&format!("/{job}.jobs")))
    );
    assert_has(&desk.run(&run).with_status(0).stderr, &["of 14 jobs are done"]);
    assert_eq!(desk.outputs("run"), desk.outputs("whole"));

    desk.write("out.csv", "earlier");
    let before = desk.list("");
    shell(&desk, "ulimit -f 1; exec \"$0\" predict run iris.csv --out out.csv").with_status(1);
    assert_eq!((desk.read("out.csv").as_str(), desk.list("")), ("earlier", before));
}

#[test]
fn a_forced_run_whose_writes_fail_leaves_the_old_run_whole() {
    let desk = Desk::new();
    desk.ok(&format!("{QUICK} --out run"));
    let (old, old_jobs) = (desk.outputs("run"), desk.job_files("run"));
    let forced = format!("{QUICK} --seed 1 --out run --force");
    // With room for no file, and then for some of the five.
    let smallest = old.iter().map(String::len).min().unwrap();
    for blocks in [1, smallest / 512 + 2] {
        shell(&desk, &format!("ulimit -f {blocks}; exec \"$0\" {forced}")).with_status(1);
        assert_eq!(desk.outputs("run"), old);
        assert!(old_jobs.iter().all(|file| desk.path(file).exists()));
    }
    desk.ok(&forced);
    desk.ok(&format!("{QUICK} --seed 1 --out fresh"));
    assert_eq!(desk.outputs("run"), desk.outputs("fresh"));
    assert_eq!(desk.list("run/.nestcv"), desk.list("fresh/.nestcv"));
}

/// Runs the program with C functions in place of the system's, to stand for another file system.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn with_system_calls(desk: &Desk, functions: &str, args: &str) -> Ended {
    desk.write("calls.c", format!("#include <errno.h>\n{functions}"));
    shell(desk, "cc -w -shared -fPIC -o calls.so calls.c").with_status(0);
    shell(desk, &format!("LD_PRELOAD=./calls.so exec \"$0\" {args}"))
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_share_without_syncs_locks_or_permissions_is_saved_to() {
    let desk = Desk::new();
    desk.ok(&format!("{QUICK} --out local"));
    desk.ok(&format!("{QUICK} --seed 1 --out share"));
    let share = "int fsync(int file) { errno = ENOTSUP; return -1; }
        int flock(int file, int how) { errno = ENOLCK; return -1; }
        int fchmod(int file, unsigned mode) { errno = EPERM; return -1; }";
    let ended = with_system_calls(&desk, share, &format!("{QUICK} --out share --force"));
    assert!(!ended.with_status(0).stderr.contains("warning"));
    assert_eq!(desk.outputs("share"), desk.outputs("local"));

    let failing_disk = "int fsync(int file) { errno = EIO; return -1; }";
    with_system_calls(&desk, failing_disk, &format!("{QUICK} --out failing")).with_status(1);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_file_that_cannot_be_moved_into_place_brings_the_old_run_back() {
    let desk = Desk::new();
    desk.ok(&format!("{QUICK} --out run"));
    let old = desk.outputs("run");
    let refuse_the_new_report = r#"#include <fcntl.h>
        #include <stdio.h>
        #include <string.h>
        int rename(const char *from, const char *to) {
            if (strstr(to, "report.html") && !strstr(from, "replaced")) { errno = EBUSY; return -1; }
            return renameat(AT_FDCWD, from, AT_FDCWD, to);
        }"#;
    let forced = format!("{QUICK} --seed 1 --out run --force");
    let ended = with_system_calls(&desk, refuse_the_new_report, &forced).with_status(1);
    assert_has(&ended.stderr, &["report.html cannot be written"]);
    assert_eq!(desk.outputs("run"), old);
}

#[cfg(target_os = "linux")]
#[test]
fn absurd_sizes_are_refused_within_two_gigabytes() {
    let desk = Desk::new();
    for (options, option) in [
        ("--model 'knn k=1..1000000000000'", "--model"),
        ("--model 'svc c=1..100000 gamma=1..100000'", "--model"),
        ("--model 'knn k=1..100000' --step 'select k=1..100000'", "--model"),
        ("--search random:1000000000000", "--search"),
        ("--outer 1000000000", "--outer"),
        ("--inner 1000000000", "--inner"),
        ("--repeats 1000000000", "--repeats"),
        ("--permutations 1000000000000", "--permutations"),
    ] {
        let run = format!("run iris.csv --target species --threads 2 {options}");
        let ended = shell(&desk, &format!("ulimit -v 2000000; exec \"$0\" {run}"));
        assert_has(&ended.with_status(2).stderr, &[option]);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let desk = Desk::new();
    for args in [&format!("{QUICK} --json --out run"), "predict run iris.csv", "completions zsh"] {
        let mut child = desk.spawn(args);
        drop((child.stdout.take(), child.stderr.take()));
        assert!(child.wait().unwrap().success(), "{args}");
    }
}

#[test]
fn predictions_go_through_links_and_pipes_and_stay_private() {
    let desk = Desk::new();
    desk.ok(&format!("{QUICK} --out run"));
    let expected = desk.ok("predict run iris.csv");
    desk.write("private.csv", "");
    fs::set_permissions(desk.path("private.csv"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("private.csv", desk.path("link.csv")).unwrap();
    desk.ok("predict run iris.csv --out link.csv");
    assert_eq!(desk.read("private.csv"), expected);
    assert_eq!(desk.path("private.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let piped =
        shell(&desk, "mkfifo pipe; \"$0\" predict run iris.csv --out pipe & cat pipe; wait");
    assert_eq!(piped.stdout, expected);
    shell(&desk, "\"$0\" predict run - --out iris.csv < iris.csv").with_status(2);
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_cannot_fit_is_refused_at_the_start_and_a_linear_one_fits() {
    let desk = Desk::new();
    desk.table("sites.csv", "dose,site,y", 20_000, |row, [dose, noise, _]| {
        format!("{dose},site {},{}", row % 5_000, dose + noise)
    });
    let run = "ulimit -v 1000000; exec \"$0\" run sites.csv --target y --threads 2 --no-audit";
    let refused = shell(&desk, &format!("{run} --model 'knn k=5' --out knn")).with_status(2);
    assert_has(&refused.stderr, &["would need about", "`ulimit -v` allows 1.0 GB", "linear model"]);
    assert!(!desk.path("knn").exists());
    shell(&desk, &format!("{run} --model 'ridge alpha=1' --outer 2 --inner 2")).with_status(0);
}
