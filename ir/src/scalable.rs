//! Scalable vectors. They stay text in the IR, and become vectors of fixed length once `vscale` is known.

use crate::reader::{read_attr, read_type};
use crate::{Attr, Dict, Module, Op, ShapedType, Type};
use std::borrow::Cow;
use std::rc::Rc;

impl Type {
    /// A vector whose dimensions are each multiplied by `vscale` where `is_scalable` says so.
    pub fn scalable_vector(shape: &[i64], is_scalable: &[bool], element: &Type) -> Self {
        if !is_scalable.contains(&true) {
            return Self::vector(shape.to_vec(), element.clone());
        }
        let spelled = |(size, &is_scalable)| if is_scalable { format!("[{size}]x") } else { format!("{size}x") };
        let dims: String = shape.iter().zip(is_scalable).map(spelled).collect();
        Self::Opaque(format!("vector<{dims}{element}>").into())
    }

    /// Whether it is a scalable vector, or holds one.
    pub fn has_scalable_vector(&self) -> bool {
        match self {
            Self::Opaque(text) => text.starts_with("vector<"),
            Self::Tensor(shaped) | Self::MemRef(shaped) => shaped.element.has_scalable_vector(),
            Self::Array(_, element) => element.has_scalable_vector(),
            Self::Struct(fields) => fields.iter().any(Self::has_scalable_vector),
            Self::Function(function) => function.inputs.iter().chain(&function.results).any(Self::has_scalable_vector),
            _ => false,
        }
    }

    /// The type that it is on a machine with this `vscale`.
    pub fn at_vscale(&self, vscale: u32) -> Self {
        let all = |types: &[Self]| types.iter().map(|ty| ty.at_vscale(vscale)).collect::<Vec<_>>();
        let of_elements =
            |shaped: &ShapedType| Rc::new(ShapedType { element: shaped.element.at_vscale(vscale), ..shaped.clone() });
        match self {
            _ if !self.has_scalable_vector() => self.clone(),
            Self::Opaque(text) => read_type(&with_fixed_sizes(text, vscale)).unwrap_or_else(|| self.clone()),
            Self::Tensor(shaped) => Self::Tensor(of_elements(shaped)),
            Self::MemRef(shaped) => Self::MemRef(of_elements(shaped)),
            Self::Array(length, element) => Self::Array(*length, Rc::new(element.at_vscale(vscale))),
            Self::Struct(fields) => Self::Struct(all(fields).into()),
            Self::Function(function) => Self::function(all(&function.inputs), all(&function.results)),
            _ => self.clone(),
        }
    }
}

/// The text of a type or an attribute, with each `[n]` among the sizes of a vector multiplied out.
fn with_fixed_sizes(text: &str, vscale: u32) -> String {
    let mut parts = text.split("vector<");
    let mut fixed = parts.next().unwrap_or_default().to_owned();
    for mut rest in parts {
        fixed.push_str("vector<");
        while let Some((size, after)) = rest.split_once('x') {
            let Ok(number) = size.trim_matches([' ', '[', ']']).parse::<i64>() else { break };
            let factor = if size.contains('[') { vscale.into() } else { 1 };
            fixed.push_str(&format!("{}x", number.saturating_mul(factor)));
            rest = after;
        }
        fixed.push_str(rest);
    }
    fixed
}

fn attrs_at_vscale(attrs: &Dict, vscale: u32) -> Dict {
    let fixed = |attr: &Attr| match attr {
        Attr::Type(ty) if !matches!(ty, Type::Opaque(text) if text.starts_with('!')) => {
            Attr::Type(ty.at_vscale(vscale))
        }
        Attr::Type(Type::Opaque(text)) | Attr::Opaque(text) if text.contains("vector<") => {
            read_attr(&with_fixed_sizes(text, vscale)).unwrap_or_else(|| attr.clone())
        }
        _ => attr.clone(),
    };
    attrs.entries().iter().map(|(name, attr)| (name.clone(), fixed(attr))).collect()
}

impl Module {
    pub fn has_scalable_vectors(&self) -> bool {
        self.types.iter().any(Type::has_scalable_vector)
    }

    /// The same program for a machine with this `vscale`. The ops that read `vscale` stay as they are.
    pub fn at_vscale(&self, vscale: u32) -> Cow<'_, Self> {
        if !self.has_scalable_vectors() {
            return Cow::Borrowed(self);
        }
        let mut fixed = self.clone();
        fixed.walk_mut(&mut |op| {
            self.scale_counts(op, vscale);
            op.properties = attrs_at_vscale(&op.properties, vscale);
        });
        fixed.retype(|ty| ty.at_vscale(vscale));
        Cow::Owned(fixed)
    }

    /// Scales the attributes that count lanes of a scalable dimension.
    fn scale_counts(&self, op: &mut Op, vscale: u32) -> Option<()> {
        let factors = |value| {
            let [least, actual] = [1, vscale].map(|vscale| self.type_of(value).at_vscale(vscale));
            let sizes = least.shape()?.iter().zip(actual.shape()?);
            Some(sizes.map(|(least, actual)| actual / least.max(&1)).collect::<Vec<i64>>())
        };
        match &*op.name {
            // A scalable dimension is all on or all off.
            "vector.constant_mask" => {
                let mut sizes = op.attr("mask_dim_sizes")?.integers()?;
                for (size, factor) in sizes.iter_mut().zip(factors(*op.results.first()?)?) {
                    *size *= factor;
                }
                op.properties.set("mask_dim_sizes", Attr::i64s(&sizes));
            }
            // The mask of a shuffle of scalable vectors is a splat.
            "llvm.shufflevector" => {
                let factor = *factors(*op.results.first()?)?.first()?;
                let mask = op.attr("mask")?.as_ints()?.repeat(factor as usize);
                op.properties.set("mask", Attr::Ints(32, mask.into()));
            }
            // The position scales if the part does.
            "vector.scalable.insert"
            | "vector.scalable.extract"
            | "llvm.intr.vector.insert"
            | "llvm.intr.vector.extract" => {
                let values = op.operands.iter().chain(&op.results);
                let factor = values.filter_map(|&value| factors(value)?.pop()).min()?;
                op.properties.set("pos", Attr::i64(op.attr("pos")?.as_i64()? * factor));
            }
            _ => {}
        }
        Some(())
    }
}
