//! Observed values in JSON.

use plumb_oracle::{Datum, Number};
use serde::{Serialize, Serializer};

/// A non-finite float is `"nan"`, `"inf"` or `"-inf"`. What is poison or left open is `null`.
pub struct JsonNumber(Number);

/// A shaped value is nested lists.
pub struct JsonDatum<'a>(&'a [i64], &'a [Number]);

pub fn numbers(numbers: &[Number]) -> Vec<JsonNumber> {
    numbers.iter().copied().map(JsonNumber).collect()
}

impl Serialize for JsonNumber {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Number::Int(value) => serializer.serialize_i128(value),
            Number::Near(value, _) => serializer.serialize_f64(value),
            Number::Float(value) if value.is_finite() => serializer.serialize_f64(value),
            Number::Float(_) => serializer.collect_str(&self.0),
            Number::Unspecified | Number::Poison => serializer.serialize_none(),
        }
    }
}

impl<'a> From<&'a Datum> for JsonDatum<'a> {
    fn from(datum: &'a Datum) -> Self {
        Self(datum.shape.as_deref().unwrap_or_default(), &datum.elements)
    }
}

impl Serialize for JsonDatum<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some((&rows, inner)) = self.0.split_first() else { return JsonNumber(self.1[0]).serialize(serializer) };
        let length = self.1.len() / rows.max(1) as usize;
        serializer.collect_seq((0..rows as usize).map(|row| JsonDatum(inner, &self.1[row * length..][..length])))
    }
}
