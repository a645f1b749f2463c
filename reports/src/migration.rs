//! Filling in the keys that earlier releases did not write, from what they did.

use plumb_diagnose::diagnostic_signature;
use serde_json::{Map, Value};

type Object = Map<String, Value>;

/// What a stored file holds.
pub(crate) trait Stored: serde::de::DeserializeOwned {
    fn migrate(_json: &mut Object) {}
}

impl Stored for crate::Measurements {}

impl Stored for crate::Finding {
    /// The kind was the start of the id, and the symptom the first words of the message. The id stood for the cause.
    fn migrate(json: &mut Object) {
        let text = |key: &str| json.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
        let kind = match text("id") {
            id if id.starts_with("compiled-elsewhere-") => "external",
            id if id.starts_with("audit-") => "audit",
            _ => "check",
        };
        let message = text("message");
        let complaint = message.split_once(": ").filter(|_| text("verdict") == "invalid-ir");
        let symptom = diagnostic_signature(complaint.map_or(&message, |(_, complaint)| complaint));
        let id = text("id");
        json.entry("cause").or_insert(id.into());
        json.entry("kind").or_insert(kind.into());
        json.entry("symptom").or_insert(symptom.into());
    }
}

impl Stored for crate::State {
    /// The cases that count as judged are those whose verdict took a comparison.
    fn migrate(json: &mut Object) {
        let count = |verdict| json.get("verdicts")?.get(verdict)?.as_u64();
        let judged: u64 =
            ["agree", "wrong-result", "new-ub", "leak", "backend-mismatch"].into_iter().filter_map(count).sum();
        json.entry("judged").or_insert(judged.into());
    }
}
