//! Reads an input as edits to a JSON file.

use serde_json::{Value, json};

/// The file that the first byte picks, after an edit for each further three: two say where, and one
/// says what.
pub(crate) fn applied(files: &[Value], bytes: &[u8]) -> Option<String> {
    let (&which, edits) = bytes.split_first()?;
    let mut file = files.get(usize::from(which))?.clone();
    for &[high, low, change] in edits.as_chunks().0.iter().take(8) {
        let mut pointers = Vec::new();
        list(&file, String::new(), &mut pointers);
        let place = usize::from(u16::from_be_bytes([high, low])) % pointers.len();
        if let Some(value) = file.pointer_mut(&pointers[place]) {
            edit(value, change);
        }
    }
    Some(file.to_string())
}

/// Inputs that leave each of this many files as it is.
pub(crate) fn seeds(files: usize) -> Vec<Vec<u8>> {
    (0..files).map(|which| vec![u8::try_from(which).expect("at most 256 files")]).collect()
}

/// Adds the JSON pointers of `value` and of all that is inside it.
fn list(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        list(item, format!("{pointer}/{index}"), pointers);
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        list(field, format!("{pointer}/{name}"), pointers);
    }
    pointers.push(pointer);
}

fn edit(value: &mut Value, change: u8) {
    let pick = |choices: &[Value]| choices[usize::from(change) % choices.len()].clone();
    *value = match &*value {
        Value::Number(number) if number.is_u64() => {
            let next = number.as_u64().unwrap_or_default().saturating_add(1);
            pick(&[0, 1, 2, 3, next, u32::MAX.into(), u64::MAX].map(Value::from))
        }
        Value::Number(_) => {
            pick(&[0.0, 1.0, -1.0, 1e-320, 1e3, -1e3, 1e99, 1e308, -1e308].map(Value::from))
        }
        Value::String(_) => {
            pick(&["", "age", "<script>\x1b[2J", "always", "confound"].map(Value::from))
        }
        Value::Bool(flag) => json!(!flag),
        Value::Array(items) => {
            let reversed: Vec<_> = items.iter().rev().collect();
            let (shorter, doubled) = (items.get(1..), [&items[..], items].concat());
            pick(&[json!([]), json!(shorter), json!(doubled), json!(reversed), Value::Null])
        }
        Value::Object(_) => Value::Null,
        Value::Null => pick(&[json!(0.5), json!([]), json!(["a", "b"])]),
    };
}
