//! What Kata's Rust parts make of init-data, JSON, patterns and an environment.

use std::collections::BTreeMap;
use std::io::Read;

use base64::Engine;
use serde::Deserialize;

use crate::Answer;

/// The document in an annotation's value.
pub fn annotation(value: &str) -> Answer {
    let stream = base64::engine::general_purpose::STANDARD.decode(value)?;
    let mut text = String::new();
    flate2::read::GzDecoder::new(&stream[..]).read_to_string(&mut text)?;
    Ok(vec![text])
}

#[derive(Deserialize)]
pub struct Document {
    version: String,
    algorithm: String,
    data: BTreeMap<String, String>,
}

/// The algorithm, then each key and its value.
pub fn document(document: Document) -> Answer {
    if document.version != "0.1.0" {
        return Err("unsupported version".into());
    }
    if !["sha256", "sha384", "sha512"].contains(&document.algorithm.as_str()) {
        return Err("unsupported algorithm".into());
    }
    let entries = document.data.into_iter().flat_map(<[String; 2]>::from);
    Ok([document.algorithm].into_iter().chain(entries).collect())
}

pub fn json(text: &str) -> Answer {
    let value: serde_json::Value = serde_json::from_str(text)?;
    Ok(vec![value.to_string()])
}

/// Whether the pattern matches, then for each match the place of each group.
pub fn regex(pattern: &str, text: &str) -> Answer {
    let regex = regex::Regex::new(pattern)?;
    let place = |group: Option<regex::Match>| match group {
        Some(found) => format!("{}-{} ", found.start(), found.end()),
        None => "none ".into(),
    };
    let matches = regex.captures_iter(text);
    let matches = matches.map(|groups| groups.iter().map(place).collect());
    let is_match = regex.is_match(text).to_string();
    Ok([is_match].into_iter().chain(matches).collect())
}

#[derive(Deserialize)]
struct Process {
    env: Vec<String>,
}

/// The entries that the stock agent gives the process of this OCI JSON: Rust's own trim, and the
/// C library's rule for a repeated name.
pub fn environment(process: &str) -> Answer {
    let mut entries: Vec<(String, String)> = Vec::new();
    for entry in serde_json::from_str::<Process>(process)?.env {
        let (name, value) = entry.split_once('=').ok_or("no equals sign")?;
        let (name, value) = (name.trim(), value.trim());
        if name.is_empty() || entry.contains('\0') {
            return Err("the entry cannot be set".into());
        }
        match entries.iter_mut().find(|(known, _)| known == name) {
            Some(known) => known.1 = value.into(),
            None => entries.push((name.into(), value.into())),
        }
    }
    let join = |(name, value)| format!("{name}={value}");
    Ok(entries.into_iter().map(join).collect())
}
