//! Respelling the LLVM IR of another version, so that the LLVM of our JIT reads it.

use plumb_ir::FloatKind;

/// A product is no longer a constant expression. Lowering makes them of sizes, such as that of `ptr null` and one `i32`.
pub(crate) fn with_products_folded(mut ir: String) -> String {
    let size = |inner: &str| {
        let (element, count) =
            inner.strip_prefix("ptr getelementptr (")?.strip_suffix(") to i64")?.split_once(", ptr null, ")?;
        let bits: u32 = match element {
            "half" | "bfloat" => 16,
            "float" => 32,
            "double" | "ptr" => 64,
            _ => element.strip_prefix('i')?.parse().ok()?,
        };
        number(count)?.checked_mul(bits.div_ceil(8).next_power_of_two().into())
    };
    let binary = |inner: &str, op: fn(i64, i64) -> i64| {
        inner.split_once(", ").and_then(|(lhs, rhs)| Some(op(number(lhs)?, number(rhs)?)))
    };
    // From the last bracket back, so that an expression is folded before the one around it.
    let mut end = if ir.contains("mul (") { ir.len() } else { 0 };
    while let Some(open) = ir[..end].rfind(" (") {
        let (start, mut depth) = (ir[..open].rfind([' ', '(', '\n']).map_or(0, |before| before + 1), 0);
        let closes = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        };
        let close = ir[open + 1..].find(closes).map_or(open + 2, |length| open + 1 + length);
        let inner = ir.get(open + 2..close).unwrap_or_default();
        let value = match &ir[start..open] {
            "ptrtoint" => size(inner),
            "mul" => binary(inner, i64::wrapping_mul),
            "add" => binary(inner, i64::wrapping_add),
            "sub" => binary(inner, i64::wrapping_sub),
            _ => None,
        };
        value.into_iter().for_each(|value| ir.replace_range(start..=close, &value.to_string()));
        end = start;
    }
    ir
}

/// Such as `i64 -3`.
fn number(typed: &str) -> Option<i64> {
    typed.strip_prefix("i64 ").or(typed.strip_prefix("i32 "))?.parse().ok()
}

/// Floats become their bits. Groups of attributes go: they are hints, and LLVM knows those of its intrinsics.
pub(crate) fn with_floats_as_bits(ir: &str) -> String {
    let lines = ir.lines().filter(|line| !line.starts_with("attributes #"));
    lines.flat_map(|line| [respelled_line(line), "\n".into()]).collect()
}

fn respelled_line(line: &str) -> String {
    let (mut out, mut kind, mut is_quoted) = (String::new(), None, false);
    let is_part = |c: char| c.is_ascii_alphanumeric() || "._+-%@#!$".contains(c);
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let mut length =
            if is_part(first) { rest.find(|c| !is_part(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        if !is_quoted && rest[..length].ends_with("nan") && rest[length..].starts_with("(0x") {
            length += rest[length..].find(')').map_or(0, |end| end + 1);
        }
        let (word, after) = rest.split_at(length);
        is_quoted ^= word == "\"";
        // A literal has the float type that was named last.
        kind = match word {
            "half" => Some(FloatKind::F16),
            "bfloat" => Some(FloatKind::BF16),
            "float" => Some(FloatKind::F32),
            "double" => Some(FloatKind::F64),
            _ => kind,
        };
        match kind.filter(|_| !is_quoted).and_then(|kind| Some(spelled(bits_of(word, kind)?, kind))) {
            Some(literal) => out += &literal,
            None if !is_quoted && word.strip_prefix('#').is_some_and(|group| group.parse::<u32>().is_ok()) => {}
            None => out += word,
        }
        rest = after;
    }
    out
}

fn fraction_bits(kind: FloatKind) -> u32 {
    kind.encode(f64::INFINITY).trailing_zeros()
}

fn bits_of(word: &str, kind: FloatKind) -> Option<u128> {
    let (magnitude, quiet) = (word.trim_start_matches(['+', '-']), 1 << (fraction_bits(kind) - 1));
    let infinity = kind.encode(if word.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY });
    let payload = |name: &str| u128::from_str_radix(magnitude.strip_prefix(name)?.strip_suffix(')')?, 16).ok();
    match magnitude {
        "inf" => Some(infinity),
        "qnan" => Some(infinity | quiet),
        _ if magnitude.starts_with("f0x") => u128::from_str_radix(&magnitude[3..], 16).ok(),
        _ if magnitude.starts_with(|c: char| c.is_ascii_digit()) && magnitude.contains('.') => {
            Some(kind.encode(word.parse().ok()?))
        }
        _ => {
            payload("nan(0x").map(|payload| infinity | quiet | payload).or_else(|| Some(infinity | payload("snan(0x")?))
        }
    }
}

fn spelled(bits: u128, kind: FloatKind) -> String {
    match kind {
        FloatKind::F16 => format!("0xH{bits:04X}"),
        FloatKind::BF16 => format!("0xR{bits:04X}"),
        FloatKind::F64 | FloatKind::Byte(_) => format!("0x{bits:016X}"),
        // It is written as the double of the same value. Converting a NaN would make it quiet.
        FloatKind::F32 if kind.decode(bits).is_nan() => {
            format!("0x{:016X}", (bits >> 31) << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29)
        }
        FloatKind::F32 => format!("0x{:016X}", kind.decode(bits).to_bits()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_are_multiplied_out() {
        let older = "call void @f(i64 add (i64 mul (i64 ptrtoint (ptr getelementptr (i24, ptr null, i32 1) to i64), i64 6), i64 64))";
        assert_eq!(super::with_products_folded(older.into()), "call void @f(i64 88)");
    }

    #[test]
    fn floats_become_bits_and_all_else_stays() {
        let newer = "  %1.5 = call half @f(float 1.000000e-01, i32 7, bfloat -inf, <2 x float> <float f0x3F800000, float -snan(0x1)>, half +qnan) #0\n\
                     @s = constant [9 x i8] c\"float 1.5\"\nattributes #0 = { brandnew }";
        assert_eq!(
            super::with_floats_as_bits(newer),
            "  %1.5 = call half @f(float 0x3FB99999A0000000, i32 7, bfloat 0xRFF80, <2 x float> <float 0x3FF0000000000000, \
             float 0xFFF0000020000000>, half 0xH7E00) \n@s = constant [9 x i8] c\"float 1.5\"\n"
        );
    }
}
