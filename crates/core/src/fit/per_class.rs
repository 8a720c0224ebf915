//! A hyperparameter with a weight for each class, and its spelling.

use std::fmt::{self, Display};

use crate::{Classes, Error, Result};

/// A weight for each class.
///
/// ```
/// use nestcv_core::{PerClass, Target};
///
/// let target = Target::from_labels(["case", "not a case"])?;
/// let classes = target.classes().unwrap();
/// let weights = PerClass::parse("case:5").unwrap();
/// assert_eq!(weights.in_order(classes)?, [5.0, 1.0]);
/// assert_eq!(weights.by_label(classes)?.to_string(), r#"case:5/"not a case":1"#);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum PerClass {
    /// In the order of the class list, written `1:5`.
    InOrder(Vec<f64>),
    /// By label, written `control:1/case:5`. A class that is not named has the weight 1.
    ByLabel(Vec<(String, f64)>),
}

impl PerClass {
    /// Reads what it displays as. A label may be in double quotes, with its own quotes doubled.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(weights) = text.split(':').map(|weight| weight.parse().ok()).collect() {
            return Some(Self::InOrder(weights));
        }
        let mut pairs = Vec::new();
        for pair in split_outside_quotes(text, |c| c == '/') {
            let (label, weight) = pair.rsplit_once(':')?;
            let label = match label.strip_prefix('"') {
                Some(quoted) => quoted.strip_suffix('"')?.replace("\"\"", "\""),
                None => label.to_string(),
            };
            pairs.push((label, weight.parse().ok()?));
        }
        Some(Self::ByLabel(pairs))
    }

    /// The weight of each of the `classes`.
    pub fn in_order(&self, classes: &Classes) -> Result<Vec<f64>> {
        let names = &classes.names;
        let pairs = match self {
            Self::InOrder(weights) if weights.len() == names.len() => return Ok(weights.clone()),
            Self::InOrder(weights) => {
                let (given, needed) = (weights.len(), names.len());
                let problem = format!("there are {given} class weights for {needed} classes");
                let error = Error::setting(problem, "give one weight for each class");
                return Err(error.or("give them by label, as in \"LABEL\":5"));
            }
            Self::ByLabel(pairs) => pairs,
        };
        let mut weights = vec![None; names.len()];
        for (label, weight) in pairs {
            let class = class_called(label, names)?;
            if weights[class].replace(*weight).is_some() {
                let problem = format!("class {:?} has two weights", names[class]);
                return Err(Error::setting(problem, "name each class once"));
            }
        }
        Ok(weights.into_iter().map(|weight| weight.unwrap_or(1.0)).collect())
    }

    /// The same weights, with every one of the `classes` named.
    pub fn by_label(&self, classes: &Classes) -> Result<Self> {
        Ok(Self::ByLabel(classes.names.iter().cloned().zip(self.in_order(classes)?).collect()))
    }
}

/// The class of just this name, or else the only one that differs in case or as 1 does from 1.0.
fn class_called(label: &str, names: &[String]) -> Result<usize> {
    if let Some(class) = names.iter().position(|name| name == label) {
        return Ok(class);
    }
    let spelling = |text: &str| text.parse::<f64>().map_err(|_| text.to_lowercase());
    let mut alike = (0..names.len()).filter(|&class| spelling(&names[class]) == spelling(label));
    if let (Some(class), None) = (alike.next(), alike.next()) {
        return Ok(class);
    }
    let problem = format!("there is a weight for {label:?}, but no class is called that");
    Err(Error::setting(problem, format!("use one of {names:?}")))
}

impl Display for PerClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        match self {
            Self::InOrder(weights) => {
                parts.extend(weights.iter().map(f64::to_string));
                f.write_str(&parts.join(":"))
            }
            Self::ByLabel(pairs) => {
                for (label, weight) in pairs {
                    let looks_like_weight = pairs.len() == 1 && label.parse::<f64>().is_ok();
                    if is_plain(label) && !looks_like_weight {
                        parts.push(format!("{label}:{weight}"));
                    } else {
                        parts.push(format!("\"{}\":{weight}", label.replace('"', "\"\"")));
                    }
                }
                f.write_str(&parts.join("/"))
            }
        }
    }
}

/// Whether a label has nothing that the syntax of grids gives a meaning to.
fn is_plain(label: &str) -> bool {
    label.chars().all(|c| c.is_alphanumeric() || "_+-.".contains(c)) && !label.contains("..")
}

/// Splits `text` at each separator that is not between double quotes. The quotes stay.
pub fn split_outside_quotes(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let splits_here = |c: char| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    };
    text.split(splits_here).collect()
}
