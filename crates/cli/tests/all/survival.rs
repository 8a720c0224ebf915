//! Times to an event, from the run to a second cohort.

use crate::common::{Desk, assert_has, assert_near, number, rows};

const RUN: &str = "run trial.csv --target months --event died --model 'cox alpha=0,0.1' --outer 3";

/// One row of a trial that ends after 60 months, where the hazard rises with the size.
struct Patient {
    size: f64,
    months: f64,
    died: bool,
}

impl Patient {
    fn new([size, luck, lost]: [f64; 3]) -> Self {
        let until_death = -luck.ln() * 100.0 * (-3.0 * size).exp();
        let until_lost = f64::min(20.0 + 80.0 * lost, 60.0);
        let months = (100.0 * until_death.min(until_lost)).round() / 100.0;
        Self { size: 80.0 * size, months, died: until_death <= until_lost }
    }
}

/// Writes a trial with any further columns, whose cells `more` gives.
fn trial(desk: &Desk, header: &str, more: impl Fn(usize, &Patient) -> String) {
    desk.table("trial.csv", header, 150, |row, random| {
        let patient = Patient::new(random);
        let Patient { size, months, died } = patient;
        format!("{size},{months},{},{}", u8::from(died), more(row, &patient))
    });
}

fn plain_trial() -> Desk {
    let desk = Desk::new();
    trial(&desk, "size,months,died,arm", |row, _| (row % 2).to_string());
    desk
}

#[test]
fn a_run_says_what_the_event_is_and_resumes() {
    let desk = plain_trial();
    let deaths = rows(&desk.read("trial.csv")).iter().filter(|row| row["died"] == "1").count();
    let told = format!("event: \"died\" is \"1\" in {deaths} rows");
    assert_has(&desk.ok(&format!("{RUN} --dry-run")), &[&told, "c_index"]);
    assert_has(&desk.ok(&format!("{RUN} --out run")), &[&told, "Report this  c_index"]);
    assert!(desk.read("run/predictions.csv").starts_with("row,repeat,fold,time,event,risk"));
    assert_eq!(desk.json(RUN)["reading"]["event"]["events"], deaths);

    let whole = desk.outputs("run");
    desk.rewind("run", &[0, 2]);
    desk.ok(&format!("{RUN} --out run"));
    assert_eq!(desk.outputs("run"), whole);
    desk.refuses(&format!("{RUN} --positive 0 --out run"), &["--force"]);
}

#[test]
fn predict_gives_risks_and_survival_within_the_follow_up() {
    let desk = plain_trial();
    desk.ok(&format!("{RUN} --out run"));
    desk.write("new.csv", "size,arm\n10,0\n70,0\n");
    assert!(desk.ok("predict run new.csv").starts_with("risk\n"));
    let predicted = rows(&desk.ok("predict run new.csv --at 0,12.5 --at 60"));
    let cells = |name: &str| [0, 1].map(|row| predicted[row][name].parse::<f64>().unwrap());
    assert_eq!(cells("survival_0"), [1.0, 1.0]);
    let (risk, early, late) = (cells("risk"), cells("survival_12.5"), cells("survival_60"));
    assert!(risk[0] < risk[1] && late[0] < early[0]);
    // The hazards are proportional.
    assert!((early[1].ln() / early[0].ln() - (risk[1] - risk[0]).exp()).abs() < 1e-9);

    desk.refuses("predict run new.csv --at 12,61", &["time 61", "past 60", "--at"]);
    desk.refuses("predict run new.csv --at -1", &["time -1", "from 0"]);
    desk.refuses("predict run new.csv --at 5y", &["give numbers"]);
    desk.ok("run trial.csv --target size --model 'ridge alpha=1' --out ridge");
    desk.refuses("predict ridge trial.csv --at 12", &["no survival curves"]);
    desk.refuses("evaluate ridge trial.csv --event died", &["regression", "--event"]);
}

#[test]
fn a_cohort_may_name_and_code_its_outcome_otherwise() {
    let desk = plain_trial();
    desk.ok(&format!("{RUN} --out run"));
    let expected = number(&desk.json("evaluate run trial.csv")["estimate"]["mean"]);
    assert!(expected > 0.65);
    desk.table("cohort.csv", "arm,size,futime,vital", 150, |row, random| {
        let Patient { size, months, died } = Patient::new(random);
        format!("{},{size},{months},{}", row % 2, if died { "D" } else { "A" })
    });
    let evaluate = "evaluate run cohort.csv --target futime";
    desk.refuses(evaluate, &["no column \"died\"", "--event"]);
    desk.refuses(&format!("{evaluate} --event vital"), &["\"A\", \"D\"", "--positive"]);
    let found = desk.json(&format!("{evaluate} --event vital --positive D --out validation"));
    assert_near(&found["estimate"]["mean"], expected, 0.0);
    assert!(desk.read("validation/predictions.csv").starts_with("row,time,event,risk"));
}

#[test]
fn what_cannot_be_learnt_from_is_refused_with_the_option_that_mends_it() {
    let desk = Desk::new();
    trial(&desk, "size,months,died,cause,rare,early", |row, it| {
        format!("{},{},{}", row % 3, u8::from(row % 25 == 0), it.months - 10.0)
    });
    for (options, words) in [
        ("--target months --event cause", ["3 values", "--positive"]),
        ("--target early --event died", ["negative time", "--missing"]),
        ("--target months --event rare --outer 10", ["no row has the event", "--outer"]),
        ("--target months --event died --model forest", ["censored times", "use cox"]),
    ] {
        desk.refuses(&format!("run trial.csv {options}"), &words);
    }
}

#[test]
fn the_audit_leads_from_every_other_use_of_the_two_columns_to_the_event() {
    let desk = plain_trial();
    let run = |options: &str| format!("run trial.csv --dry-run {options}");
    for options in ["--target died", "--target months", "--target died --time months"] {
        desk.refuses(&run(options), &["\"months\" seems to say how long", "\"died\"", "--event"]);
    }
    assert_has(&desk.ok(&run("--target months --drop died")), &["Caution", "--event"]);
    for options in ["--target died --keep months", "--target died --drop months", "--target arm"] {
        assert!(!desk.ok(&run(options)).contains("--event"), "{options}");
    }

    // The term of a loan and a gene are no follow-up, and nor is the calendar.
    for (header, start, codes) in [
        ("x,Time,Status", 0.0, ["good", "bad"]),
        ("x,TTR,status", 0.0, ["0", "1"]),
        ("x,months_since_diagnosis,died", 0.0, ["0", "1"]),
        ("x,time,event", 1.7e9, ["0", "1"]),
    ] {
        desk.table("trial.csv", header, 150, |_, random| {
            let Patient { size, months, died } = Patient::new(random);
            format!("{size},{},{}", start + months, codes[usize::from(died)])
        });
        let target = header.rsplit(',').next().unwrap();
        assert!(!desk.ok(&run(&format!("--target {target}"))).contains("--event"), "{header}");
    }
}

#[test]
fn the_audit_refuses_other_outcomes_among_the_features() {
    type Cells = fn(usize, &Patient) -> String;
    let relapse: Cells = |row, it| {
        let relapsed = row % 3 == 0;
        format!("{},{}", if relapsed { it.months / 3.0 } else { it.months }, u8::from(relapsed))
    };
    let cases: [(&str, Cells, &[&str]); 7] = [
        ("t2,d2", relapse, &["\"t2\"", "equals the time", "\"d2\""]),
        (
            "cause",
            |row, it| if it.died { format!("c{}", row % 3) } else { "".into() },
            &["which rows"],
        ),
        (
            "weight",
            |row, it| if it.months >= 12.0 { (60 + row % 31).to_string() } else { "".into() },
            &["missing in every row whose time is under 12"],
        ),
        ("years", |_, it| format!("{:.1}", it.months / 12.0), &["when the events"]),
        ("relapse", |row, it| u8::from(it.died && row % 4 > 0).to_string(), &["named like one"]),
        ("entry", |row, it| (it.months * (row % 9) as f64 / 10.0).to_string(), &["a time that"]),
        (
            "a,b",
            |row, it| format!("{},{}", row * 37 % 101, (row * 37 % 101) as f64 + it.months),
            &["less \"a\""],
        ),
    ];
    let desk = Desk::new();
    for (columns, cells, words) in cases {
        trial(&desk, &format!("size,months,died,{columns}"), cells);
        desk.refuses(RUN, &[words, &["an outcome too", "--drop", "--keep"]].concat());
        assert!(!desk.ok(&format!("{RUN} --dry-run --keep {columns}")).contains("outcome too"));
    }
}
