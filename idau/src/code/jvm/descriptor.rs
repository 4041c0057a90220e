//! Types as class files encode them, and as Java writes them.
//!
//! Sizes are in the JVM's words: two for a `long` or `double`, and one for any other value.

use std::borrow::Cow;

use noak::MStr;
use noak::descriptor::{BaseType, MethodDescriptor, TypeDescriptor};

use super::Defect;

/// A method's parameters and result.
pub(super) struct Signature {
    /// Such as `(shop.Item,int):boolean`.
    pub(super) text: String,
    pub(super) parameter_words: Vec<usize>,
    pub(super) result_words: usize,
}

impl Signature {
    pub(super) fn parse(encoded: &MStr) -> Result<Self, Defect> {
        let descriptor = MethodDescriptor::parse(encoded)?;
        let (mut text, mut parameter_words) =
            (String::with_capacity(encoded.len() + 16), Vec::new());
        text.push('(');
        for parameter in descriptor.parameters() {
            text.extend((!parameter_words.is_empty()).then_some(','));
            write_type(&mut text, &parameter);
            parameter_words.push(words(&parameter));
        }
        text.push(')');
        let result = descriptor.return_type();
        if let Some(result) = &result {
            text.push(':');
            write_type(&mut text, result);
        }
        let result_words = result.as_ref().map_or(0, words);
        Ok(Self { text: text.replace('/', "."), parameter_words, result_words })
    }
}

pub(super) fn field_words(encoded: &MStr) -> Result<usize, Defect> {
    Ok(words(&TypeDescriptor::parse(encoded)?))
}

pub(super) fn decode(text: &MStr) -> Cow<'_, str> {
    text.to_str().map_or_else(|| text.chars_lossy().collect(), Cow::Borrowed)
}

fn words(kind: &TypeDescriptor<'_>) -> usize {
    let is_wide = kind.dimensions == 0 && matches!(kind.base, BaseType::Long | BaseType::Double);
    1 + usize::from(is_wide)
}

fn write_type(text: &mut String, kind: &TypeDescriptor<'_>) {
    text.push_str(&match kind.base {
        BaseType::Object(class) => decode(class),
        BaseType::Boolean => "boolean".into(),
        BaseType::Byte => "byte".into(),
        BaseType::Short => "short".into(),
        BaseType::Integer => "int".into(),
        BaseType::Long => "long".into(),
        BaseType::Float => "float".into(),
        BaseType::Double => "double".into(),
        BaseType::Char => "char".into(),
    });
    text.extend(std::iter::repeat_n("[]", kind.dimensions.into()));
}
