//! A class's constant pool, read as names and text.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use noak::reader::attributes::{BootstrapMethod, BootstrapMethods};
use noak::reader::cpool::{self, ConstantPool, Index, Item, MethodKind, Utf8};

use super::Defect;
use super::descriptor::{Signature, decode, words, write_class};
use crate::code::{Member, Operation};

/// Dynamic constants can nest, and damaged ones can contain themselves.
const MAX_CONSTANT_PARTS: usize = 10_000;
const MAX_CONSTANT_DEPTH: usize = 16;
/// Most classes refer to fewer fields and methods than this.
const USUAL_REFERENCES: usize = 56;

/// A field or method as an instruction refers to it.
#[derive(Clone)]
pub(super) struct Reference {
    pub(super) member: Member,
    /// The words of a method's arguments, without its receiver.
    pub(super) takes: usize,
    /// The words of the method's result, or of the field.
    pub(super) yields: usize,
}

pub(super) struct Pool<'c, 'a> {
    pub(super) items: &'c ConstantPool<'a>,
    bootstraps: Vec<BootstrapMethod<'a>>,
    classes: HashMap<u16, Arc<str>>,
    references: HashMap<u16, Reference>,
    /// Where names are put together.
    name: String,
}

impl<'c, 'a> Pool<'c, 'a> {
    pub(super) fn new(class: &'c noak::reader::Class<'a>) -> Result<Self, Defect> {
        let table = class.attributes().find_attribute::<BootstrapMethods<'_>>(class.pool())?;
        let bootstraps =
            table.iter().flat_map(|table| table.methods()).collect::<Result<_, _>>()?;
        let classes = HashMap::with_capacity(USUAL_REFERENCES / 2);
        let references = HashMap::with_capacity(USUAL_REFERENCES);
        Ok(Self {
            items: class.pool(),
            bootstraps,
            classes,
            references,
            name: String::with_capacity(256),
        })
    }

    pub(super) fn text(&self, index: Index<Utf8<'_>>) -> Result<Cow<'a, str>, Defect> {
        Ok(decode(self.items.retrieve(Index::<Utf8<'a>>::new(index.as_u16())?)?))
    }

    /// A class's name with dots.
    pub(super) fn class(&mut self, index: Index<cpool::Class<'a>>) -> Result<Arc<str>, Defect> {
        if let Some(known) = self.classes.get(&index.as_u16()) {
            return Ok(known.clone());
        }
        self.name.clear();
        write_class(&mut self.name, &decode(self.items.retrieve(index)?.name));
        let name: Arc<str> = self.name.as_str().into();
        self.classes.insert(index.as_u16(), name.clone());
        Ok(name)
    }

    /// A method of `owner`, and its signature.
    pub(super) fn method(
        &mut self,
        owner: Arc<str>,
        method: &cpool::NameAndType<'a>,
    ) -> Result<(Member, Signature), Defect> {
        let (name, descriptor) = (self.text(method.name)?, self.text(method.descriptor)?);
        name.as_ref().clone_into(&mut self.name);
        let signature = Signature::parse(&descriptor, &mut self.name)?;
        Ok((Member::new(owner, self.name.as_str()), signature))
    }

    /// The field, method or dynamic call site at an index.
    pub(super) fn reference<I>(&mut self, index: Index<I>) -> Result<Reference, Defect> {
        let index = index.as_u16();
        if let Some(known) = self.references.get(&index) {
            return Ok(known.clone());
        }
        let reference = match *self.item(index)? {
            Item::FieldRef(cpool::FieldRef { class, name_and_type }) => {
                let field = self.items.retrieve(name_and_type)?;
                let member = Member::new(self.class(class)?, decode(field.name));
                let yields = words(&decode(field.descriptor)).into();
                Reference { member, takes: 0, yields }
            }
            Item::MethodRef(cpool::MethodRef { class, name_and_type })
            | Item::InterfaceMethodRef(cpool::InterfaceMethodRef { class, name_and_type }) => {
                let owner = self.class(class)?;
                self.callee(owner, name_and_type)?
            }
            Item::InvokeDynamic(ref site) => self.callee("dynamic".into(), site.name_and_type)?,
            _ => return Err(Defect::damaged(format!("constant {index} is no field or method"))),
        };
        self.references.insert(index, reference.clone());
        Ok(reference)
    }

    /// What an `invokedynamic` does. Making a lambda counts as a call of its body.
    pub(super) fn call_site(
        &mut self,
        index: Index<cpool::InvokeDynamic<'a>>,
    ) -> Result<Operation, Defect> {
        let (factory, arguments) = self.bootstrap(self.items.get(index)?.bootstrap_method_attr)?;
        if &*factory.owner == "java.lang.invoke.LambdaMetafactory"
            && let Some(&body) = arguments.get(1)
            && let Item::MethodHandle(handle) = self.item(body)?
        {
            let dynamic =
                matches!(handle.kind, MethodKind::InvokeVirtual | MethodKind::InvokeInterface);
            return Ok(Operation::Call {
                callee: self.reference(handle.reference)?.member,
                dynamic,
            });
        }
        Ok(Operation::Compute(self.constant(index)?.into()))
    }

    /// A constant in full, so that a changed value makes a changed method.
    pub(super) fn constant<I>(&mut self, index: Index<I>) -> Result<String, Defect> {
        self.spell(index.as_u16(), 0, &mut 0)
    }

    fn spell(&mut self, index: u16, depth: usize, parts: &mut usize) -> Result<String, Defect> {
        *parts += 1;
        if depth > MAX_CONSTANT_DEPTH || *parts > MAX_CONSTANT_PARTS {
            return Err(Defect::damaged("a dynamic constant does not end"));
        }
        Ok(match *self.item(index)? {
            Item::Integer(ref number) => number.value.to_string(),
            Item::Long(ref number) => format!("{}L", number.value),
            Item::Float(ref number) => format!("{:?}f", number.value),
            Item::Double(ref number) => format!("{:?}", number.value),
            Item::String(ref string) => format!("{:?}", self.text(string.string)?),
            Item::Class(ref class) => format!("{}.class", self.text(class.name)?),
            Item::MethodType(ref kind) => self.text(kind.descriptor)?.into(),
            Item::MethodHandle(ref handle) => self.reference(handle.reference)?.member.to_string(),
            Item::Dynamic(cpool::Dynamic { bootstrap_method_attr, name_and_type })
            | Item::InvokeDynamic(cpool::InvokeDynamic { bootstrap_method_attr, name_and_type }) => {
                let (_, arguments) = self.bootstrap(bootstrap_method_attr)?;
                let arguments = arguments.iter().map(|&part| self.spell(part, depth + 1, parts));
                let arguments = arguments.collect::<Result<Vec<_>, _>>()?.join(", ");
                format!("{}[{arguments}]", decode(self.items.retrieve(name_and_type)?.name))
            }
            _ => return Err(Defect::damaged(format!("constant {index} is no value"))),
        })
    }

    fn item(&self, index: u16) -> Result<&'c Item<'a>, Defect> {
        Ok(self.items.get(Index::<Item<'a>>::new(index)?)?)
    }

    fn callee(
        &mut self,
        owner: Arc<str>,
        index: Index<cpool::NameAndType<'a>>,
    ) -> Result<Reference, Defect> {
        let (member, signature) = self.method(owner, self.items.get(index)?)?;
        let takes = signature.parameter_words.into_iter().map(usize::from).sum();
        Ok(Reference { member, takes, yields: signature.result_words })
    }

    /// A bootstrap method, and the indices of its arguments.
    fn bootstrap(&mut self, number: u16) -> Result<(Member, Vec<u16>), Defect> {
        let missing = || Defect::damaged(format!("bootstrap method {number} is missing"));
        let bootstrap = self.bootstraps.get(usize::from(number)).ok_or_else(missing)?.clone();
        let arguments = bootstrap.arguments().into_iter().map(|index| index.map(Index::as_u16));
        let factory = self.reference(self.items.get(bootstrap.method_ref())?.reference)?;
        Ok((factory.member, arguments.collect::<Result<_, _>>()?))
    }
}
