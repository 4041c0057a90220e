//! One class file.

use noak::AccessFlags;
use noak::reader::attributes::{AttributeContent, Code};
use noak::reader::cpool::NameAndType;

use super::pool::Pool;
use super::variables::Variables;
use super::{Defect, declaration, lower};
use crate::code::Class;

pub(super) const MAGIC: &[u8] = b"\xca\xfe\xba\xbe";

/// A class file's major version, less this, is its Java release.
const VERSION_OFFSET: u16 = 44;
const NEWEST_JAVA: u16 = 27;
/// The sizes of stack, locals and code.
const CODE_HEADER_BYTES: usize = 8;

pub(super) fn read(bytes: &[u8], workspace: &mut lower::Workspace) -> Result<Class, Defect> {
    // The version comes first, since a newer format may not parse.
    if let Some(&[_, _, high, low, ..]) = bytes.strip_prefix(MAGIC) {
        let java = u16::from_be_bytes([high, low]).saturating_sub(VERSION_OFFSET);
        if java > NEWEST_JAVA {
            return Err(Defect(format!(
                "too new (Java {java}); compile it for Java {NEWEST_JAVA} or earlier"
            )));
        }
    }
    let file = noak::reader::Class::new(bytes)?;
    let mut pool = Pool::new(&file)?;
    let owner = pool.class(file.this_class())?;
    let mut class = Class { name: owner.to_string(), ..Class::default() };
    for supertype in file.super_class().map(Ok).into_iter().chain(file.interfaces()) {
        class.supertypes.push(pool.class(supertype?)?.to_string());
    }
    for field in file.fields() {
        class.fields.push(pool.text(field?.name())?.into());
    }
    // A class's annotations, such as @Transactional, hold for each of its methods.
    let of_class = declaration::read(AccessFlags::empty(), file.attributes(), &mut pool)?;
    let mut variables = Variables::default();
    for method in file.methods() {
        let method = method?;
        let Some((code, bytes)) = code(&method, &pool)? else { continue };
        let declared = NameAndType { name: method.name(), descriptor: method.descriptor() };
        let (name, signature) = pool.method(owner.clone(), &declared)?;
        let head = lower::Head {
            name,
            parameter_words: signature.parameter_words,
            has_this: !method.access_flags().contains(AccessFlags::STATIC),
        };
        let in_method = |Defect(problem)| Defect(format!("{}: {problem}", head.name.name));
        let lowered = lower::method(&head, &code, bytes, &mut pool, &mut variables, workspace);
        let mut lowered = lowered.map_err(in_method)?;
        let own = declaration::read(method.access_flags(), method.attributes(), &mut pool)?;
        lowered.declaration = own.wrapping_add(of_class);
        class.methods.push(lowered);
    }
    class.methods.shrink_to_fit();
    Ok(class)
}

/// A method's code, parsed and as the bytes from its first instruction on.
fn code<'a>(
    method: &noak::reader::Method<'a>,
    pool: &Pool<'_, 'a>,
) -> Result<Option<(Code<'a>, &'a [u8])>, Defect> {
    for attribute in method.attributes() {
        let attribute = attribute?;
        if pool.text(attribute.name())? == "Code"
            && let AttributeContent::Code(code) = attribute.read_content(pool.items)?
        {
            return Ok(Some((code, &attribute.content()[CODE_HEADER_BYTES..])));
        }
    }
    Ok(None)
}
