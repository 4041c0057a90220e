//! What decides a method's behaviour outside its code: modifiers and annotations.

use noak::AccessFlags;
use noak::reader::attributes::annotations::{Annotation, ElementValue};
use noak::reader::attributes::{Attribute, AttributeContent};

use super::Defect;
use super::pool::Pool;
use crate::definition::digest;

const MAX_DEPTH: usize = 16;
/// A compiler's notes, which change with every edit to their class.
const BOOKKEEPING: [&str; 4] = ["Lkotlin/", "Lscala/", "Lgroovy/", "Ljava/lang/Deprecated;"];

/// A digest of the flags, and of the annotations that a program can see at run time.
pub(super) fn read<'a>(
    flags: AccessFlags,
    attributes: impl IntoIterator<Item = Result<Attribute<'a>, noak::error::DecodeError>>,
    pool: &mut Pool<'_, 'a>,
) -> Result<u64, Defect> {
    let mut sum = u64::from(flags.bits());
    for attribute in attributes {
        let attribute = attribute?;
        let name = pool.text(attribute.name())?;
        if !["RuntimeVisibleAnnotations", "RuntimeVisibleParameterAnnotations"].contains(&&*name) {
            continue;
        }
        let lists = match attribute.read_content(pool.items)? {
            AttributeContent::RuntimeVisibleAnnotations(own) => vec![own.annotations()],
            AttributeContent::RuntimeVisibleParameterAnnotations(all) => all
                .parameters()
                .into_iter()
                .map(|it| Ok(it?.annotations()))
                .collect::<Result<_, Defect>>()?,
            _ => continue,
        };
        for (place, list) in lists.into_iter().enumerate() {
            for each in list {
                let each = each?;
                let kind = pool.text(each.type_())?;
                if !BOOKKEEPING.iter().any(|prefix| kind.starts_with(prefix)) {
                    sum = sum.wrapping_add(digest((&name, place, annotation(&each, 0, pool)?)));
                }
            }
        }
    }
    Ok(sum)
}

fn annotation<'a>(
    it: &Annotation<'a>,
    depth: usize,
    pool: &mut Pool<'_, 'a>,
) -> Result<u64, Defect> {
    let mut sum = digest(pool.text(it.type_())?);
    for pair in it.pairs() {
        let pair = pair?;
        sum =
            sum.wrapping_add(digest((pool.text(pair.name())?, value(pair.value(), depth, pool)?)));
    }
    Ok(sum)
}

fn value<'a>(it: ElementValue<'a>, depth: usize, pool: &mut Pool<'_, 'a>) -> Result<u64, Defect> {
    use ElementValue as Is;
    Ok(match it {
        _ if depth > MAX_DEPTH => return Err(Defect::damaged("annotations nest too deeply")),
        Is::Boolean(at) | Is::Byte(at) | Is::Short(at) | Is::Int(at) | Is::Char(at) => {
            digest(pool.constant(at)?)
        }
        Is::Long(at) => digest(pool.constant(at)?),
        Is::Float(at) => digest(pool.constant(at)?),
        Is::Double(at) => digest(pool.constant(at)?),
        Is::String(at) | Is::Class(at) | Is::Enum { const_name: at, .. } => digest(pool.text(at)?),
        Is::Annotation(inner) => annotation(&inner, depth + 1, pool)?,
        Is::Array(items) => {
            let items = items.into_iter().map(|item| value(item?, depth + 1, pool));
            digest(items.collect::<Result<Vec<_>, _>>()?)
        }
    })
}
