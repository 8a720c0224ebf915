//! Text tables.

use nestcv::Task;
use nestcv_table::{
    Cohort, Join, Roles, Source, read_cohort, read_dataset, read_features, read_follow_up,
    read_times,
};

pub(crate) fn cells(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let first_cells = text.lines().skip(1).filter_map(|line| line.split(',').next());
    assert!(read_times(first_cells).unwrap_or_default().iter().all(|time| time.is_finite()));

    let mut source = Source::bytes("table.csv", bytes);
    source.by = if text.starts_with("a,") { vec!["a".into(), "b".into()] } else { Vec::new() };
    reads_again(&source, &Roles::new("y"))
}

/// A table that was read for training also reads as new rows, and as a second cohort.
fn reads_again(source: &Source, roles: &Roles) -> bool {
    let Ok(table) = read_dataset(source, roles) else { return false };
    assert!(!table.reading.to_string().contains('\x1b'));
    let (columns, target) = (table.dataset.features().columns(), table.dataset.target());
    if let Ok(new) = read_features(source, columns) {
        assert!(new.features.nrows() >= table.dataset.nrows());
    }
    let mut cohort = Cohort::new(columns, target.classes(), &roles.target);
    cohort.event.clone_from(&roles.event);
    cohort.positive.clone_from(&roles.positive);
    if let Ok(cohort) = read_cohort(source, &cohort) {
        assert!(cohort.subgroups.iter().all(|it| it.nrows() == cohort.dataset.nrows()));
        assert!(roles.event.is_none() || cohort.dataset.task() == Task::Survival);
    }
    true
}

pub(crate) fn cell_seeds() -> Vec<Vec<u8>> {
    [
        "a,b,c,y\n1.5,Male,2020-01-31,yes\nNA,male,2020-02-01,no\n-2e3,\"f, m\",2021-03-04,no\n",
        "first,second,y\n0.5,-12.375,7\n-0.12573022109339331,123456789.25,8.5\n\"1,500.5\",1e-3,9.25\n",
        "Title\n\ndose;seen;y\n1.234,5;31.01.2020 10:30;0,5\n2,25;01.02.2020 11:00;1,75\n?;;2,5\n",
        "month,wait,period,y\n03.2021,1 days 02:03:04,1970 Q1,a\n01.2022,10:30:00,Dec-22,b\n",
        "\"a\" \"y\"\n\"1\" 21-02-10 2.5\n\"2\" 99-12-31 1.5\n\"3\" NA 0.5\n",
        "sep=\t\r\na\tb\ty\r\n1,000.5\ttrue\té\r\n#N/A\tfalse\tb\r\n7\ttrue\té\r\n2\ttrue\tb\r\n",
    ]
    .map(Vec::from)
    .into()
}

/// A line with the values that are the event, if any, and then a table of times to an event.
pub(crate) fn events(bytes: &[u8]) -> bool {
    let (positive, table) = split_at(bytes, b'\n');
    let positive = String::from_utf8_lossy(positive);
    let positive = Some(&*positive).filter(|values| !values.is_empty());
    let source = Source::bytes("table.csv", table);
    let is_read_alone = read_follow_up(&source, "y", "e", positive, None).is_ok();
    let mut roles = Roles::new("y");
    (roles.event, roles.positive) = (Some("e".into()), positive.map(String::from));
    reads_again(&source, &roles) && is_read_alone
}

pub(crate) fn event_seeds() -> Vec<Vec<u8>> {
    [
        "\na,y,e\n0.5,3,1\n1.5,12.5,0\n2.25,7,1\n0.75,1,0\n",
        "\na;y;e\n0,5;3;Dead\n1,5;12,5;alive\n2,25;7;dead\n0,75;NA;alive\n",
        "\na,y,e\n0.5,3,1:DECEASED\n1.5,12,0:LIVING\n2.25,7,1:DECEASED\n",
        "\na,y,e\n0.5,3,TRUE\n1.5,12,FALSE\n2.25,7,TRUE\n",
        "1,2\na,y,e\n0.5,3,2\n1.5,12,0\n2.25,7,1\n0.75,9,0\n",
        "relapse\na,y,e\n0.5,3,relapse\n1.5,12,lost\n2.25,7,relapse\n0.75,9,well\n",
    ]
    .map(Vec::from)
    .into()
}

/// A table, and after a `|` any second one to join. The first is transposed if it starts with `g`.
pub(crate) fn layouts(bytes: &[u8]) -> bool {
    let (first, second) = split_at(bytes, b'|');
    let mut source = Source::bytes("genes.csv", first);
    source.transpose = first.starts_with(b"g");
    if !second.is_empty() {
        source.join = Some(Join::new(Source::bytes("samples.csv", second), "id"));
    }
    reads_again(&source, &Roles::new("y"))
}

pub(crate) fn layout_seeds() -> Vec<Vec<u8>> {
    [
        "gene,S1,S2,S3\nTP53,0.5,1.5,2.5\nMYC,7,NA,1e-3\n|id,y\nS3,well\nS1,ill\nS2,ill\n",
        "g\tX1.a\tX2.b\tX3.c\nA\t1,5\t2,25\t0,5\n|id;age;y\nX1.a;50;1,5\nX2.b;61;2,5\nX3.c;7;0,25\n",
        "gene,S1,S2,S3\nTP53,0.5,1.5,2.5\ny,1.5,2.25,3.5\n",
        "id,a,b\n01,0.5,x\n02,1.5,z\n03,2.5,x\n|y,id\nill,03\nwell,01\nill,02\nwell,04\n",
    ]
    .map(Vec::from)
    .into()
}

/// What comes before the first `separator` and after it. Without one, all is before it.
fn split_at(bytes: &[u8], separator: u8) -> (&[u8], &[u8]) {
    let mut parts = bytes.splitn(2, |&byte| byte == separator);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}
