//! The data layout that a module declares. The oracle has one layout, that of [`crate::layout`], so it refuses any
//! other, except for one that gives `index` 32 bits.

use crate::machine::at;
use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, Op};

/// Whether the module's `dlti.dl_spec` gives `index` 32 bits.
pub(crate) fn has_narrow_index(module: &Op) -> bool {
    entries(module).iter().any(|(key, value)| key == "index" && numbers(value) == [32])
}

/// Refuses a `builtin.module` or a `gpu.module` whose layout is not that of a run with this width of `index`.
pub(crate) fn ensure_modelled(module: &Op, is_index_narrow: bool) -> Result<()> {
    let layout = module.attr("llvm.data_layout").and_then(Attr::as_str).unwrap_or_default();
    let of_llvm = layout.split('-').find(|entry| !is_natural_in_llvm(entry)).map(str::to_owned);
    let of_dlti = entries(module).into_iter().find(|(key, value)| !is_natural_in_dlti(key, value, is_index_narrow));
    match of_llvm.or(of_dlti.map(|(key, value)| format!("{key} = {value}"))) {
        Some(entry) => at(module, unsupported(format!("a data layout with `{entry}`"))),
        None => Ok(()),
    }
}

/// The keys and values of `#dlti.dl_spec<key = value, …>`. Older versions write `#dlti.dl_entry<key, value>`.
fn entries(module: &Op) -> Vec<(String, String)> {
    let Some(Attr::Opaque(text)) = module.attr("dlti.dl_spec") else { return Vec::new() };
    let entry = |text: &str| {
        let (key, value) = match text.starts_with("#dlti.dl_entry") {
            true => bracketed(text).split_once(',')?,
            false => text.split_once('=').unwrap_or((text, "")),
        };
        Some((key.trim().to_owned(), value.trim().to_owned()))
    };
    outer_parts(bracketed(text)).into_iter().map(str::trim).filter(|text| !text.is_empty()).filter_map(entry).collect()
}

/// What lies between the first `<` and the last `>`.
fn bracketed(text: &str) -> &str {
    text.split_once('<').and_then(|(_, rest)| rest.rsplit_once('>')).map_or("", |(inner, _)| inner)
}

/// Splits at the commas that are in no angle brackets.
fn outer_parts(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for (position, character) in text.char_indices() {
        match character {
            '<' => depth += 1,
            '>' => depth -= 1,
            ',' if depth == 0 => {
                parts.push(&text[start..position]);
                start = position + 1;
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

/// Those of a value such as `32 : i32` or `dense<[32, 64]> : vector<2xi64>`, without its type.
fn numbers(value: &str) -> Vec<u64> {
    let untyped = value.split(':').next().unwrap_or_default();
    untyped.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// Whether a type of so many bits has this alignment, in bits, in the oracle.
fn is_natural(width: u64, alignment: u64) -> bool {
    width.max(8).checked_next_power_of_two() == Some(alignment)
}

/// An entry of LLVM's layout string, such as `i64:64`. Those that say nothing of where a value lies are accepted.
fn is_natural_in_llvm(entry: &str) -> bool {
    let Some((letter, rest)) = entry.split_at_checked(1) else { return true };
    let fields: Vec<Option<u64>> = rest.split(':').map(|field| field.parse().ok()).collect();
    match (letter, &fields[..]) {
        ("E", _) => false,
        ("i" | "f" | "v", &[Some(width), Some(alignment), ..]) => is_natural(width, alignment),
        ("p", &[None | Some(0), size, alignment, ..]) => size == Some(64) && alignment == Some(64),
        _ => true,
    }
}

fn is_natural_in_dlti(key: &str, value: &str, is_index_narrow: bool) -> bool {
    let numbers = numbers(value);
    let width = key.trim_start_matches(['b', 'f', 'i', 's', 'u']).parse().ok();
    match (key, width) {
        ("index", _) => numbers == [if is_index_narrow { 32 } else { 64 }],
        ("\"dlti.endianness\"", _) => value == "\"little\"",
        ("!llvm.ptr", _) => !numbers.is_empty() && numbers.iter().all(|&bits| bits == 64),
        (_, Some(width)) => numbers.first().is_some_and(|&alignment| is_natural(width, alignment)),
        // Pointers into other address spaces, and named entries such as the alignment of the stack.
        _ => key.starts_with("!llvm.ptr<") || key.starts_with('"'),
    }
}
