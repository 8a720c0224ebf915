/// A published work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    /// How the text cites it: "Breiman, 2001".
    pub citation: &'static str,
    /// Its entry in the list of references.
    pub entry: &'static str,
}
