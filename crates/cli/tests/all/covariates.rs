//! `--always` and `--confounds`, with those columns in a second file.

use crate::common::{Desk, assert_has, rows};

const JOINED: &str = "markers.csv --join samples.csv --on sample";

/// The outcomes follow age and the marker `a`. The marker `b` follows age, and `c` the site.
fn cohort() -> Desk {
    let desk = Desk::new();
    let age = |row: usize| (row * 37 % 41) as f64 / 41.0;
    desk.table("markers.csv", "sample,a,b,c", 120, |row, [a, b, c]| {
        format!("s{row},{a},{},{}", age(row) + b, u8::from(c < 0.3 + 0.2 * (row % 3) as f64))
    });
    desk.table("samples.csv", "sample,age,sex,site,ill,months,died", 120, |row, [a, ..]| {
        let risk = age(row) + 2.0 * a + (row * 13 % 17) as f64 / 17.0;
        let (sex, site) = (["f", "m"][row % 2], ["north", "south", "west"][row % 3]);
        let (months, died) = (100.0 * (-risk).exp(), u8::from(row % 5 != 0));
        format!("s{row},{},{sex},{site},{},{months},{died}", age(row), risk > 2.0)
    });
    desk
}

#[test]
fn a_run_resumes_predicts_and_is_evaluated() {
    for outcome in ["ill --model 'logistic c=1'", "months --event died --model 'cox alpha=0.01'"] {
        let desk = cohort();
        let roles = "--always sex --confounds age,site";
        let run = format!("run {JOINED} --target {outcome} {roles} --outer 3 --inner 2 --out run");
        assert_has(&desk.ok(&run), &["improve on sex alone", "age and site alone"]);
        let whole = desk.outputs("run");
        desk.rewind("run", &[0, 2, 5, 8]);
        assert_has(&desk.run(&run).with_status(0).stderr, &["4 of 10 jobs are done"]);
        assert_eq!(desk.outputs("run"), whole);

        assert_eq!(rows(&desk.ok(&format!("predict run {JOINED}"))).len(), 120);
        desk.ok(&format!("evaluate run {JOINED} --out again"));
        desk.refuses("predict run markers.csv", &["\"age\""]);
    }
}

#[test]
fn columns_that_cannot_play_the_role_are_refused() {
    let desk = cohort();
    let run = |roles: &str| format!("run {JOINED} --target months --event died {roles}");
    desk.refuses(&run("--always aeg"), &["\"aeg\""]);
    desk.refuses(&run("--confounds months"), &["\"months\"", "a confound"]);
    desk.refuses(&run("--always died"), &["\"died\"", "always-kept"]);
    desk.refuses(&run("--always age --confounds age"), &["always-kept", "a confound"]);
    desk.refuses(&run("--confounds a,b,c"), &["no other feature is left"]);
}
