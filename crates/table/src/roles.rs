//! What the user says about the columns.

use nestcv_core::{Error, Result, RunSetting, Task};

use crate::message::quoted;
use crate::names::NameIndex;
use crate::raw::{Header, RawTable, Storage};
use crate::source::Source;

/// The part that each column plays. Columns that are not named here are features.
///
/// A name may be in any letter case, unless two columns then fit it.
///
/// ```
/// use nestcv_table::Roles;
///
/// let roles = Roles { group: Some("patient".into()), ..Roles::new("outcome") };
/// assert!(roles.tie_repeats);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Roles {
    /// The column to predict.
    pub target: String,
    /// The column that says whether each row had the event. The target is then the time to it, or
    /// to the end of the row's follow-up.
    ///
    /// The values must say which is the event, as `dead` and `alive`, `yes` and `no`, 1 and 0, or
    /// R's 2 and 1 do. Otherwise `positive` must.
    pub event: Option<String>,
    /// Whether the target holds classes or values. If unset, the target must make it plain.
    pub task: Option<Task>,
    /// The positive class; or the value that is the event, or several with commas between them.
    pub positive: Option<String>,
    /// The column that says which rows belong together.
    pub group: Option<String>,
    /// The column of numbers or dates that orders the rows.
    pub time: Option<String>,
    /// The column that gives each row's outer fold.
    pub folds: Option<String>,
    /// Columns to leave out.
    pub drop: Vec<String>,
    /// Columns to use, whatever the reader or the audit makes of them.
    pub keep: Vec<String>,
    /// Features to [keep in every model](nestcv_core::Dataset::with_always), unpenalised.
    pub always: Vec<String>,
    /// Columns [whose effect is removed](nestcv_core::Dataset::with_confounds) from the features.
    pub confounds: Vec<String>,
    /// Columns whose cells are levels, even if they look like numbers or dates.
    pub categorical: Vec<String>,
    /// Columns that are used only if they are also given a role, as those of a joined table are.
    pub joined: Vec<String>,
    /// Whether automatic splits keep repeated rows together. On by default.
    pub tie_repeats: bool,
}

impl Roles {
    /// Predicts `target` from all other columns.
    pub fn new(target: impl Into<String>) -> Self {
        Self {
            target: target.into(),
            event: None,
            task: None,
            positive: None,
            group: None,
            time: None,
            folds: None,
            drop: Vec::new(),
            keep: Vec::new(),
            always: Vec::new(),
            confounds: Vec::new(),
            categorical: Vec::new(),
            joined: Vec::new(),
            tie_repeats: true,
        }
    }

    /// Each name but those in `categorical`, with its role.
    pub(crate) fn named(&self) -> impl Iterator<Item = (&str, Role)> {
        let lists = [
            (std::slice::from_ref(&self.target), Role::Target),
            (self.event.as_slice(), Role::Event),
            (self.group.as_slice(), Role::Group),
            (self.time.as_slice(), Role::Time),
            (self.folds.as_slice(), Role::Folds),
            (&self.drop, Role::Drop),
            (&self.always, Role::Always),
            (&self.confounds, Role::Confound),
            (&self.keep, Role::Keep),
        ];
        lists.into_iter().flat_map(|(names, role)| names.iter().map(move |name| (&**name, role)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Target,
    Event,
    Group,
    Time,
    Folds,
    Id,
    Drop,
    Always,
    Confound,
    Keep,
    Feature,
}

impl Role {
    /// The setting that gives a column this role.
    pub(crate) fn setting(self) -> RunSetting {
        match self {
            Self::Target => RunSetting::Target,
            Self::Event => RunSetting::Event,
            Self::Group => RunSetting::Group,
            Self::Time => RunSetting::Time,
            Self::Folds => RunSetting::Folds,
            Self::Id => RunSetting::Id,
            Self::Drop => RunSetting::Drop,
            Self::Always => RunSetting::Always,
            Self::Confound => RunSetting::Confounds,
            Self::Keep | Self::Feature => RunSetting::Keep,
        }
    }

    /// What a column in this role is, as a message says it.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Target => "the target",
            Self::Event => "the event",
            Self::Group => "the group",
            Self::Time => "the time",
            Self::Folds => "the fold",
            Self::Id => "the ID",
            Self::Drop => "a column to drop",
            Self::Always => "an always-kept feature",
            Self::Confound => "a confound",
            Self::Keep | Self::Feature => "a feature",
        }
    }

    /// Refuses a column in this role that has no values.
    pub(crate) fn refuse_blank(self, table: &RawTable, column: usize) -> Result<()> {
        if !table.is_blank(column) {
            return Ok(());
        }
        let problem = format!("{} {} has no values", self.noun(), quoted(&table.names()[column]));
        Err(Error::data(problem, "fill it in").or("name another column").about(self.setting()))
    }

    /// The error for a missing cell in a column of this role, which every row must have.
    pub(crate) fn missing_at(self, table: &RawTable, row: usize, column: usize) -> Error {
        Error::data(format!("{} is missing", self.noun()), "fill it in, delete the row")
            .or("name another column")
            .about(self.setting())
            .within(table.place(row, column))
    }

    /// Whether the user asked for the column, which is then read whatever it looks like.
    pub(crate) fn is_wanted(self) -> bool {
        matches!(self, Self::Always | Self::Confound | Self::Keep)
    }

    /// Folds may follow the groups or the times, and dropping any of these changes nothing.
    fn may_also_be(self, later: Self) -> bool {
        use Role::{Drop, Feature, Folds, Group, Keep, Time};
        self == later
            || (self.is_wanted() && later == Keep)
            || matches!((self, later), (Feature, _) | (Group | Time | Folds, Folds | Drop))
    }
}

/// [`Roles`] matched with a header.
pub(crate) struct ColumnRoles {
    /// The first role of each column.
    pub(crate) roles: Vec<Role>,
    pub(crate) is_categorical: Vec<bool>,
    /// The columns that count as dropped because they are in the joined table and have no role.
    pub(crate) unused_joined: Vec<usize>,
    pub(crate) target: usize,
    pub(crate) event: Option<usize>,
    pub(crate) group: Option<usize>,
    pub(crate) time: Option<usize>,
    pub(crate) folds: Option<usize>,
    pub(crate) id: Option<usize>,
    pub(crate) by: Vec<usize>,
    /// The columns that the user vouches for, whatever other role they have.
    pub(crate) kept: Vec<usize>,
}

impl ColumnRoles {
    pub(crate) fn new(given: &Roles, source: &Source, table: &Header) -> Result<Self> {
        let header = table.names();
        let names = NameIndex::new("column", header);
        let mut roles = vec![Role::Feature; header.len()];
        for (name, role) in given.named() {
            let column = names.find(name, role.setting())?;
            if !roles[column].may_also_be(role) {
                return Err(two_roles(&header[column], roles[column], role));
            }
            if roles[column] == Role::Feature {
                roles[column] = role;
            }
        }
        let id = table.id()?;
        for column in [id, table.sample_names()].into_iter().flatten() {
            match roles[column] {
                Role::Target | Role::Event | Role::Always | Role::Confound | Role::Keep => {
                    return Err(two_roles(&header[column], roles[column], Role::Id));
                }
                Role::Feature => roles[column] = Role::Id,
                Role::Group | Role::Time | Role::Folds | Role::Id | Role::Drop => {}
            }
        }
        // Only a name that two columns share can fail here.
        for name in header {
            names.get(name)?;
        }
        let mut is_categorical = vec![false; header.len()];
        for name in &given.categorical {
            is_categorical[names.find(name, RunSetting::Categorical)?] = true;
        }
        // A table of outcomes often has other outcomes too, so its columns are used only by name.
        let mut unused_joined = Vec::new();
        for (column, role) in roles.iter_mut().enumerate() {
            let is_joined = table.is_joined(column) || given.joined.contains(&header[column]);
            if is_joined && *role == Role::Feature && !is_categorical[column] {
                *role = Role::Drop;
                unused_joined.push(column);
            }
        }
        let column = |name: &Option<String>| name.as_ref().map_or(Ok(None), |name| names.get(name));
        Ok(Self {
            roles,
            is_categorical,
            unused_joined,
            target: names.find(&given.target, RunSetting::Target)?,
            event: column(&given.event)?,
            group: column(&given.group)?,
            time: column(&given.time)?,
            folds: column(&given.folds)?,
            id,
            by: names.find_all(&source.by, RunSetting::By)?,
            kept: names.find_all(&given.keep, RunSetting::Keep)?,
        })
    }

    pub(crate) fn storage(&self, column: usize) -> Storage {
        match self.roles[column] {
            _ if self.id == Some(column) => Storage::Spelling,
            Role::Drop if self.by.contains(&column) => Storage::Spelling,
            Role::Drop => Storage::ValueIfAny,
            Role::Event | Role::Group | Role::Time | Role::Folds => Storage::Spelling,
            _ if self.is_categorical[column] => Storage::Spelling,
            Role::Target => Storage::SpellingIfFew,
            _ => Storage::Value,
        }
    }
}

pub(crate) fn two_roles(column: &str, first: Role, second: Role) -> Error {
    let problem =
        format!("column {} is named as {} and as {}", quoted(column), first.noun(), second.noun());
    if !matches!((first, second), (Role::Group | Role::Folds, Role::Confound)) {
        let error = Error::setting(problem, "give it one role");
        return error.about(first.setting()).about(second.setting());
    }
    let problem = problem + ", but a held-out level has no training rows to measure its effect on";
    Error::setting(problem, format!("to test on new levels, name it only as {}", first.noun()))
        .about(first.setting())
        .or("to remove the effect of known levels, only as a confound")
        .about(second.setting())
        .or("to adjust only the training rows, give one role to a copy of the column")
}
